/* The locks that this PE holds. */
#ifndef SH_TOOLS_RECORD_LOCKS_H
#define SH_TOOLS_RECORD_LOCKS_H

#include <stddef.h>

struct sh_held_lock {
    const void *address;
    const void *taken_at;
};

void sh_locks_acquire(const void *address, const void *caller);
void sh_locks_release(const void *address);
void sh_locks_clear(void);

/* Drops the locks in a block that has been freed, but for those in its first `kept` bytes. */
void sh_locks_forget(const void *block, size_t bytes, size_t kept);

/* Where this PE took the lock, or NULL if it does not hold it. */
const void *sh_locks_taken_at(const void *address);

/* Copies out as many as fit; returns how many. */
size_t sh_locks_list(struct sh_held_lock *locks, size_t room);

#endif
