/* The library's own threads. */
#ifndef SH_BASE_THREAD_H
#define SH_BASE_THREAD_H

#include <pthread.h>

/* Starts a thread that takes none of the program's signals. Dies if it cannot. */
pthread_t sh_thread_start(const char *name, void *(*run)(void *), void *argument);

#endif
