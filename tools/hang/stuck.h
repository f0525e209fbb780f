/* Telling which of the program's threads has been blocked, or has polled in vain, for too long. */
#ifndef SH_TOOLS_HANG_STUCK_H
#define SH_TOOLS_HANG_STUCK_H

#include "tools/record/threads.h"

/* For the watch thread to call at each tick, of at most `longest_tick_ns`. NULL if none is. */
const struct sh_thread *sh_find_stuck_thread(uint64_t longest_tick_ns);

#endif
