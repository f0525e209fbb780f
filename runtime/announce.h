/* What follows the program's access to a neighbour's memory: a store wakes the owner if it sleeps
 * on that variable, and a thread that polls gives way to other PEs or iterations. */
#ifndef SH_RUNTIME_ANNOUNCE_H
#define SH_RUNTIME_ANNOUNCE_H

#include "base/polling.h"
#include "base/sleepers.h"
#include "memheap/space.h"
#include "transports/engine/local.h"

void sh_announce_slowly(const void *dest, size_t bytes, int pe);
uint64_t sh_announce_fetched_slowly(const void *word, uint64_t fetched, int pe);

/* After a store to the symmetric `dest` on a world PE. */
SH_INLINE void sh_announce(const void *dest, size_t bytes, int pe)
{
    if (sh_sleeper_has(pe, SH_WATCHES))
        sh_announce_slowly(dest, bytes, pe);
}

SH_INLINE uint64_t sh_after_read(const void *mapped, uint64_t value)
{
    return SH_UNLIKELY(sh_wait_follows_reads) ? sh_polling_after_read(mapped, value) : value;
}

/* A larger get is taken for data, and not for a look at flags, unless that could hang a loop. */
SH_INLINE void sh_after_get(const void *mapped, size_t bytes)
{
    if (SH_UNLIKELY(sh_wait_follows_reads) && (bytes <= 4 * SH_CACHE_LINE || sh_in_iteration()))
        sh_polling_after_read(mapped, 0);
}

/* Programs poll with any atomic that leaves the word as it was. */
SH_INLINE bool sh_atomic_changed(struct sh_atomic atomic, uint64_t fetched)
{
    switch (atomic.op) {
    case SH_ATOMIC_FETCH:
        return false;
    case SH_ATOMIC_COMPARE_SWAP:
        return fetched == atomic.compare && fetched != atomic.value;
    case SH_ATOMIC_SWAP:
        return fetched != atomic.value;
    case SH_ATOMIC_AND:
        return fetched & ~atomic.value;
    case SH_ATOMIC_OR:
        return ~fetched & atomic.value;
    default:
        return atomic.value;
    }
}

/* An iteration that changes a word and changes it back, as at a semaphore, is polling too. */
uint64_t sh_after_change_in_iteration(const void *word, const void *mapped, uint64_t fetched,
                                      int pe);

/* After a fetching atomic. Returns `fetched`, so that each call can be a jump. */
SH_INLINE uint64_t sh_after_fetch(const void *word, const void *mapped, struct sh_atomic atomic,
                                  uint64_t fetched, int pe)
{
    if (!sh_atomic_changed(atomic, fetched))
        return SH_UNLIKELY(sh_wait_follows_atomics) ? sh_polling_after_atomic_read(mapped, fetched)
                                                    : fetched;
    if (SH_UNLIKELY(sh_wait_follows_reads) && sh_in_iteration())
        return sh_after_change_in_iteration(word, mapped, fetched, pe);
    return sh_sleeper_has(pe, SH_WATCHES) ? sh_announce_fetched_slowly(word, fetched, pe) : fetched;
}

#endif
