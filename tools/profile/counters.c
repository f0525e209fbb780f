#include "tools/profile/counters.h"

#include "tools/record/hash.h"

#include <stdlib.h>

enum { FIRST_SITE_SLOTS = 64 };

struct sh_counters *sh_counters_create(int npes)
{
    struct sh_counters *counters =
        sh_alloc(1, sizeof *counters + (size_t)npes * sizeof *counters->targets);
    counters->site_slots = FIRST_SITE_SLOTS;
    counters->sites = sh_alloc(counters->site_slots, sizeof *counters->sites);
    return counters;
}

static struct sh_site_counts *slot_for(const struct sh_counters *counters,
                                       const struct sh_routine *routine,
                                       const struct sh_stack *stack)
{
    for (size_t i = sh_hash_mix(0, (uintptr_t)stack);; i++) {
        struct sh_site_counts *site = &counters->sites[i & (counters->site_slots - 1)];
        if (!site->routine || (site->routine == routine && site->stack == stack))
            return site;
    }
}

struct sh_site_counts *sh_counters_find_site(const struct sh_counters *counters,
                                             const struct sh_routine *routine,
                                             const struct sh_stack *stack)
{
    struct sh_site_counts *site = slot_for(counters, routine, stack);
    return site->routine ? site : NULL;
}

static void grow_sites(struct sh_counters *counters)
{
    struct sh_site_counts *old = counters->sites;
    size_t old_slots = counters->site_slots;
    counters->site_slots *= 2;
    counters->sites = sh_alloc(counters->site_slots, sizeof *old);
    for (size_t i = 0; i < old_slots; i++) {
        if (old[i].routine)
            *slot_for(counters, old[i].routine, old[i].stack) = old[i];
    }
    free(old);
}

struct sh_site_counts *sh_counters_site(struct sh_counters *counters,
                                        const struct sh_routine *routine,
                                        const struct sh_stack *stack)
{
    if (2 * counters->site_count >= counters->site_slots)
        grow_sites(counters);
    struct sh_site_counts *site = slot_for(counters, routine, stack);
    counters->site_count += !site->routine;
    site->routine = routine;
    site->stack = stack;
    return site;
}
