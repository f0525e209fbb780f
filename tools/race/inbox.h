/* The owner's side of the rings: checking the accesses to this PE's symmetric memory. Any thread
 * may call, and may then report a race. */
#ifndef SH_TOOLS_RACE_INBOX_H
#define SH_TOOLS_RACE_INBOX_H

#include "tools/race/rings.h"

void sh_inbox_open(void);
void sh_inbox_close(void);

/* Takes all the notes that have arrived, and returns how many. */
size_t sh_inbox_drain(void);

/* Drains, and then makes a visit of this PE's own at once. */
void sh_inbox_visit(struct sh_visit *visit, struct sh_range bytes);

/* Drains, and takes out the greeting with that tag if it has come. `order` is its sender's. */
bool sh_inbox_take_greeting(uint64_t tag, struct sh_greeting *greeting, uint64_t *order);

#endif
