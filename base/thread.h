/* The library's own threads. */
#ifndef SH_BASE_THREAD_H
#define SH_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Starts a thread that takes none of the program's signals. Dies if it cannot. */
pthread_t sh_thread_start(const char *name, void *(*run)(void *), void *argument);

/* The rest stand in for gettid and pthread_cond_clockwait, which glibc 2.28 lacks. */

pid_t sh_thread_id(void);

/* Prepares a condition for sh_condition_wait. */
void sh_condition_init(pthread_cond_t *condition);

/* False once the monotonic clock has reached `until_ns`. It is no cancellation point. */
bool sh_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t until_ns);

#endif
