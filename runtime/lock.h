/* Distributed locks, granted in arrival order. */
#ifndef SH_RUNTIME_LOCK_H
#define SH_RUNTIME_LOCK_H

#include <stdbool.h>
#include <stdint.h>

void sh_lock_set(const char *routine, long *lock);
/* Returns whether it took the lock. */
bool sh_lock_try(const char *routine, long *lock);
void sh_lock_clear(const char *routine, long *lock);

/* One PE's view of a lock's queue, whose members are numbered from 1: first the PEs, and then the
 * spare places of the home PE. */
struct sh_lock {
    const char *routine;
    uint32_t *tail;         /* on the home PE */
    uint32_t *places;       /* on each PE */
    uint32_t *spare_places; /* on the home PE; NULL if it needs none */
    uint32_t *place;        /* this PE's own, among the one or the other */
    int home;
    uint32_t self;
};

enum { SH_SPARE_PLACES = 4096 };

/* A lock of one word, in which the home PE has room only for the tail. The caller sets
 * `spare_places`, and on the home PE chooses one, which is the lock's until it has been released.
 */
struct sh_lock sh_lock_in_word(const char *routine, uint32_t *word);
void sh_lock_use_spare_place(struct sh_lock *lock, unsigned spare);

void sh_lock_acquire(const struct sh_lock *lock);
bool sh_lock_try_acquire(const struct sh_lock *lock);
void sh_lock_release(const struct sh_lock *lock);

#endif
