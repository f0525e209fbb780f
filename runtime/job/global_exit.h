/* shmem_global_exit. */
#ifndef SH_RUNTIME_JOB_GLOBAL_EXIT_H
#define SH_RUNTIME_JOB_GLOBAL_EXIT_H

#include <stdbool.h>

_Noreturn void sh_global_exit(int status);

bool sh_global_exit_is_under_way(void);

/* For the monitor thread: obeys another PE's order, and keeps the time limits. */
void sh_global_exit_poll(void);

/* For a thread that has just called exit. Returns unless another is running a global exit. */
void sh_global_exit_note_exit(void);

/* For the library's destructor. Returns whether a global exit is under way, which then sees to the
 * rest of this PE's end. */
bool sh_global_exit_at_destructor(void);

/* For a fatal error. Does not return during a global exit, when peers vanishing is no news. An exit
 * handler that gets here is cut short, and the others still run. */
void sh_global_exit_absorb_failure(void);

#endif
