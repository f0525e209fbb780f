#include "runtime/coll/pool.h"

static uint64_t bit_of(int slot)
{
    return UINT64_C(1) << slot % 64;
}

static int first_free(const uint64_t *taken, int slots, int from)
{
    for (int i = 0; i < slots; i++) {
        int slot = (from + i) % slots;
        if (!(taken[slot / 64] & bit_of(slot)))
            return slot;
    }
    return SH_NO_SLOT;
}

/* No lock is held while waiting for other PEs, whose threads may come in another order. Instead a
 * claim that another thread wins on any PE is withdrawn on all. */
int sh_pool_take(struct sh_pool *pool, struct sh_voters voters, bool want)
{
    size_t words = ((size_t)pool->slots + 63) / 64;
    /* The lowest slot first, as its pages are probably in memory already. */
    for (int from = 0;;) {
        uint64_t taken[SH_POOL_MAX_WORDS] = {0};
        for (size_t i = 0; want && i < words; i++)
            taken[i] = atomic_load(&pool->taken[i]);
        voters.merge(voters.state, taken, words);
        int slot = first_free(taken, pool->slots, from);
        if (slot == SH_NO_SLOT)
            return slot;

        bool lost = want && atomic_fetch_or(&pool->taken[slot / 64], bit_of(slot)) & bit_of(slot);
        uint64_t anyone_lost = lost;
        voters.merge(voters.state, &anyone_lost, 1);
        if (!anyone_lost)
            return slot;
        if (want && !lost)
            sh_pool_give_back(pool, slot);
        voters.seed = voters.seed * 6364136223846793005U + 1442695040888963407U;
        from = (int)((voters.seed >> 33) % (uint64_t)pool->slots);
    }
}

void sh_pool_give_back(struct sh_pool *pool, int slot)
{
    atomic_fetch_and(&pool->taken[slot / 64], ~bit_of(slot));
}
