/* Distributed locks, granted in arrival order. */
#ifndef SH_RUNTIME_LOCK_H
#define SH_RUNTIME_LOCK_H

#include <stdbool.h>

void sh_lock_set(const char *routine, long *lock);
/* Returns whether it took the lock. */
bool sh_lock_try(const char *routine, long *lock);
void sh_lock_clear(const char *routine, long *lock);

#endif
