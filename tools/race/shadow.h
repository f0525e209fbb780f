/* What has been done to each byte of some memory: the accesses that a later one could race with.
 * The caller keeps other threads out. */
#ifndef SH_TOOLS_RACE_SHADOW_H
#define SH_TOOLS_RACE_SHADOW_H

#include "base/range.h"
#include "tools/race/deeds.h"

struct sh_race {
    struct sh_access earlier, later;
    uintptr_t address;
    bool is_issued_in_order; /* only the earlier one's completion is lacking */
};

/* The races that have been found and not yet reported. Further ones wait for their next time. */
struct sh_races {
    struct sh_race list[8];
    size_t count;
};

enum sh_shadow_action {
    SH_CHECK,
    SH_CHECK_AND_REMEMBER,
    SH_CHECK_AND_OBSERVE, /* the puts and atomics that are there have arrived, and are forgotten */
    SH_OBSERVE,
    SH_LET_GO /* forgets what collectives have held since up to the access's time */
};

/* One access, or many that differ only in their bytes. Set the first fields, and the rest to zero.
 */
struct sh_visit {
    struct sh_access access;
    enum sh_shadow_action action;
    const struct sh_clock *clock, *second_clock; /* either may order it; the second may be NULL */

    bool has_observed_bulk;
    uint64_t era, cell;
    struct sh_verdict {
        uint64_t cell;
        bool races, is_dropped;
    } verdicts[8];
};

struct sh_shadow *sh_shadow_create(void);
void sh_shadow_destroy(struct sh_shadow *shadow);
size_t sh_shadow_bytes(const struct sh_shadow *shadow);

void sh_shadow_visit(struct sh_shadow *shadow, struct sh_visit *visit, struct sh_range bytes,
                     struct sh_races *races);

/* For a visit that is to come: first some time ahead, and again when it is near. */
void sh_shadow_prefetch(const struct sh_shadow *shadow, uintptr_t address, bool is_near);

#endif
