/* The clocks that this PE has published lately, where other PEs can read them without its help. */
#ifndef SH_TOOLS_RACE_HISTORY_H
#define SH_TOOLS_RACE_HISTORY_H

#include "tools/race/agents.h"

/* A published clock is named by a mark, which is never 0. It has the clock's position, the thread,
 * the low bits of that thread's time, and these flags, which are for releases.c. */
enum { SH_MARK_IS_PLAIN = 1, SH_MARK_HAS_UNFINISHED = 2, SH_MARK_FLAGS = 3 };

size_t sh_history_bytes(void);
/* Takes a part of the area. */
void sh_history_connect(void);

uint64_t sh_history_add(const struct sh_agent *agent, const struct sh_clock *clock);

/* Joins the clock of a mark of `pe` into `clock`, and returns the Lamport time of its publication.
 * In place of one that has been overwritten comes all that `pe` had published by then. Other
 * iterations may run before `clock` is changed. */
uint64_t sh_history_read(int pe, uint64_t mark, struct sh_clock *clock);

/* Whether `clock` has the time that the publishing thread had. */
bool sh_mark_is_known(int pe, uint64_t mark, const struct sh_clock *clock);

#endif
