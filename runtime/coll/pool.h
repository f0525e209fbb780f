/* Numbered slots, of which the members of a new team or active set must all take the same one.
 * Threads may take slots from one pool at once, each with its own group of PEs. */
#ifndef SH_RUNTIME_COLL_POOL_H
#define SH_RUNTIME_COLL_POOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SH_POOL_MAX_WORDS = 5, SH_POOL_MAX_SLOTS = 64 * SH_POOL_MAX_WORDS, SH_NO_SLOT = -1 };

struct sh_pool {
    int slots;
    _Atomic uint64_t taken[SH_POOL_MAX_WORDS];
};

/* The PEs that choose a slot together. */
struct sh_voters {
    /* Collective: leaves in each word its OR over the voters. */
    void (*merge)(void *state, uint64_t *words, size_t count);
    void *state;
    /* The same on all voters. Groups that want the same slot part ways by it. */
    uint64_t seed;
};

/* Collective. Returns on every voter a slot that is now held by those that `want` one, or
 * SH_NO_SLOT if none is free on all of those. */
int sh_pool_take(struct sh_pool *pool, struct sh_voters voters, bool want);

/* Local. */
void sh_pool_give_back(struct sh_pool *pool, int slot);

#endif
