/* What each thread counts for itself, so that counts are exact without locked instructions. A
 * snapshot may read them while the thread runs, under the lock of its record. The thread takes that
 * only to add a site or a span. */
#ifndef SH_TOOLS_PROFILE_COUNTERS_H
#define SH_TOOLS_PROFILE_COUNTERS_H

#include "tools/profile/data.h"
#include "tools/profile/timeline.h"

struct sh_site_counts {
    const struct sh_routine *routine; /* NULL in an empty slot */
    const struct sh_stack *stack;
    uint64_t calls, bytes, ns;
};

struct sh_counters {
    struct sh_site_counts *sites; /* an open hash table, at most half full */
    size_t site_count, site_slots;
    struct sh_timeline timeline;
    uint64_t sizes[SH_SIZE_CLASSES][SH_TRANSFER_KINDS];
    struct sh_target_profile targets[];
};

struct sh_counters *sh_counters_create(int npes);

/* NULL if there is none yet. */
struct sh_site_counts *sh_counters_find_site(const struct sh_counters *counters,
                                             const struct sh_routine *routine,
                                             const struct sh_stack *stack);
struct sh_site_counts *sh_counters_site(struct sh_counters *counters,
                                        const struct sh_routine *routine,
                                        const struct sh_stack *stack);

SH_INLINE uint64_t sh_count_of(const uint64_t *count)
{
    return __atomic_load_n(count, __ATOMIC_RELAXED);
}

SH_INLINE void sh_count_add(uint64_t *count, uint64_t more)
{
    __atomic_store_n(count, *count + more, __ATOMIC_RELAXED);
}

#endif
