/* shmemx_forall: what the thread does between the rounds of base/iterations.h. */
#ifndef SH_RUNTIME_FORALL_H
#define SH_RUNTIME_FORALL_H

#include <stddef.h>

void sh_forall(const char *routine, size_t count, void (*body)(size_t index, void *arg), void *arg);

/* The thread is ending the process, perhaps from an iteration. No other will run again. */
void sh_forall_abandon(void);

/* For the monitor thread, at each tick. An iteration that has not ended since the last one may be
 * polling with inline routines, which then start to call the library. */
void sh_forall_look_for_polling(void);

#endif
