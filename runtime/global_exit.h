/* shmem_global_exit. */
#ifndef SH_RUNTIME_GLOBAL_EXIT_H
#define SH_RUNTIME_GLOBAL_EXIT_H

#include <stdbool.h>

_Noreturn void sh_global_exit(int status);

bool sh_global_exit_is_under_way(void);

/* For the monitor thread. Does not return once this PE has been ordered to exit. */
void sh_global_exit_poll(void);

/* For the library's destructor. Returns unless another thread is about to end the process. */
void sh_global_exit_at_exit(void);

/* For a fatal error. Does not return during a global exit, when peers vanishing is no news. */
void sh_global_exit_absorb_failure(void);

#endif
