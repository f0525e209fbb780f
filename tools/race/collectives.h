/* Collectives as accesses and synchronisation. Each call has a live group. */
#ifndef SH_TOOLS_RACE_COLLECTIVES_H
#define SH_TOOLS_RACE_COLLECTIVES_H

#include "tools/race/agents.h"
#include "tools/record/started.h"
#include "tools/record/threads.h"

/* Around a blocking one. The first waits for all members. */
void sh_collective_begins(struct sh_agent *agent, const struct sh_call *call,
                          const struct sh_thread *thread);
void sh_collective_has_returned(struct sh_agent *agent, const struct sh_call *call,
                                const struct sh_thread *thread, const void *result);

/* Before a non-blocking one starts, and when a wait or a test has completed it. */
void sh_request_begins(struct sh_agent *agent, const struct sh_call *call,
                       const struct sh_thread *thread);
void sh_request_has_started(const struct sh_call *call);
void sh_request_is_complete(struct sh_agent *agent, const struct sh_started *started);

/* Of the requests that finalize ends. */
void sh_requests_forget(void);

#endif
