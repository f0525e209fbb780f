/* Puts, gets and atomics as accesses and synchronisation. Calls with bad arguments are ignored. */
#ifndef SH_TOOLS_RACE_TRANSFERS_H
#define SH_TOOLS_RACE_TRANSFERS_H

#include "tools/race/agents.h"

void sh_transfer_begins(struct sh_agent *agent, const struct sh_call *call);
void sh_transfer_has_returned(struct sh_agent *agent, const struct sh_call *call);

/* After a quiet of a context, which has brought the results of its non-blocking fetches. */
void sh_transfers_are_complete(struct sh_agent *agent, unsigned context);

#endif
