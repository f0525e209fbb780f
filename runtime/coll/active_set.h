/* Communicators for active sets. On the first use of a set with a pSync, its members agree through
 * that pSync on scratch of the runtime's own; later calls run as a team's do. Once the kept
 * communicators have run out, further sets borrow one for each call. */
#ifndef SH_RUNTIME_COLL_ACTIVE_SET_H
#define SH_RUNTIME_COLL_ACTIVE_SET_H

#include "runtime/coll/comm.h"

enum {
    SH_KEPT_SETS = 56,
    SH_BORROWED_SETS = 6,
    SH_ACTIVE_SET_SLOTS = SH_KEPT_SETS + SH_BORROWED_SETS
};

/* `scratch` has SH_ACTIVE_SET_SLOTS elements. */
void sh_active_sets_start(struct sh_scratch *scratch);
void sh_active_sets_stop(void);

struct sh_set_key {
    int start, log_stride, size;
    long *psync; /* threads may use one set at once, each with its own */
};

struct sh_active_set {
    struct sh_comm comm; /* first, so that it leads back to its set */
    struct sh_set_key key;
    bool is_borrowed;
};

/* A hash table of the kept sets, which is never full. Entries are only ever added. */
enum { SH_SET_DIRECTORY_BITS = 7, SH_SET_DIRECTORY_SIZE = 1 << SH_SET_DIRECTORY_BITS };
extern SH_HIDDEN _Atomic(struct sh_active_set *) sh_set_directory[SH_SET_DIRECTORY_SIZE];

SH_INLINE size_t sh_set_home(struct sh_set_key key)
{
    uint64_t sum = (uintptr_t)key.psync + ((uint64_t)key.size << 16) + (uint64_t)key.start;
    return sh_hash(sum, SH_SET_DIRECTORY_BITS);
}

struct sh_comm *sh_active_set_open(const char *routine, int start, int log_stride, int size,
                                   long *psync);
void sh_active_set_give_back(struct sh_active_set *set);

/* Collective over the set. Dies if it is invalid or lacks this PE. Pair it with a leave. */
SH_INLINE struct sh_comm *sh_active_set_enter(const char *routine, int start, int log_stride,
                                              int size, long *psync)
{
    size_t home = sh_set_home((struct sh_set_key){start, log_stride, size, psync});
    for (size_t i = home;; i = (i + 1) % SH_SET_DIRECTORY_SIZE) {
        /* Pairs with the exchange that added the entry. */
        struct sh_active_set *set =
            atomic_load_explicit(&sh_set_directory[i], memory_order_acquire);
        if (SH_UNLIKELY(!set))
            return sh_active_set_open(routine, start, log_stride, size, psync);
        if (SH_LIKELY(set->key.psync == psync && set->key.start == start &&
                      set->key.log_stride == log_stride && set->key.size == size))
            return &set->comm;
    }
}

SH_INLINE void sh_active_set_leave(struct sh_comm *comm)
{
    struct sh_active_set *set = (struct sh_active_set *)comm;
    if (SH_UNLIKELY(set->is_borrowed))
        sh_active_set_give_back(set);
}

#endif
