/* Vector clocks: what a thread knows to be finished. Times are Lamport's, one sequence for each PE.
 * An entry vouches for those accesses of one thread that were issued up to its time, and that its
 * kind of knowledge covers. docs/races.md has the model. */
#ifndef SH_TOOLS_RACE_CLOCK_H
#define SH_TOOLS_RACE_CLOCK_H

#include "base/cpu.h"

#include <stdbool.h>

enum sh_knowledge {
    SH_KNOWS_THREAD,    /* what is finished when it returns */
    SH_KNOWS_ALL,       /* stands in for all of the kinds below, once a clock has grown too large */
    SH_KNOWS_STORES,    /* stores through shmem_ptr */
    SH_KNOWS_QUIET,     /* a context's operations */
    SH_KNOWS_FENCED,    /* not finished, but ahead of what that context does next on the same PE */
    SH_KNOWS_COMPLETED, /* a context's operations on one target */
    SH_KNOWS_DELIVERED, /* its puts and atomics on one target */
    SH_KNOWS_SIGNALLED  /* its puts with one signal there */
};

/* Numbers beyond these wrap round, which can only hide a race. PEs must fit. */
enum {
    SH_RACE_PES = 1 << 16,
    SH_RACE_THREADS = 1 << 8,
    SH_RACE_CONTEXTS = 1 << 10,
    SH_RACE_SLOTS = 1 << 10
};

/* What a kind of knowledge does not depend on is 0. */
struct sh_subject {
    unsigned pe, thread, context;
    enum sh_knowledge kind;
    unsigned target, slot;
};

SH_INLINE uint64_t sh_key_of(struct sh_subject subject)
{
    return (uint64_t)subject.pe << 47 | (uint64_t)subject.thread << 39 |
           (uint64_t)subject.context << 29 | (uint64_t)subject.kind << 26 |
           (uint64_t)subject.target << 10 | subject.slot;
}

SH_INLINE struct sh_subject sh_subject_of(uint64_t key)
{
    return (struct sh_subject){(unsigned)(key >> 47), key >> 39 & 0xff,
                               key >> 29 & 0x3ff,     (enum sh_knowledge)(key >> 26 & 7),
                               key >> 10 & 0xffff,    key & 0x3ff};
}

struct sh_entry {
    uint64_t key, time;
};

/* All zero is an empty one. */
struct sh_clock {
    struct sh_entry *entries; /* by rising key */
    size_t count, capacity;
};

/* 0 if it has no such entry. */
uint64_t sh_clock_time(const struct sh_clock *clock, struct sh_subject subject);

/* These two return whether the clock has learnt anything. */
bool sh_clock_raise(struct sh_clock *clock, struct sh_subject subject, uint64_t time);
bool sh_clock_join(struct sh_clock *clock, const struct sh_entry *entries, size_t count);

/* The entry's key must be the largest. */
void sh_clock_append(struct sh_clock *clock, struct sh_entry entry);

/* What another PE may be told: a fence means nothing there. */
void sh_clock_copy_without_fences(struct sh_clock *copy, const struct sh_clock *clock);

/* Drops what a quiet has made needless, and keeps the clock's size bounded. */
void sh_clock_tidy(struct sh_clock *clock);

void sh_clock_free(struct sh_clock *clock);

#endif
