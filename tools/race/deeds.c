#include "tools/race/deeds.h"

const struct sh_manner_rules sh_manners[SH_MANNERS] = {
    [SH_LOAD] = {.is_plain = true},
    [SH_STORE] = {.writes = true, .is_plain = true},
    [SH_READ] = {.finish = SH_AT_RETURN},
    [SH_WRITE] = {.writes = true},
    [SH_PUT] = {.writes = true, .obeys_fence = true, .finish = SH_ON_DELIVERY},
    [SH_GET_NBI] = {.finish = SH_AT_QUIET},
    [SH_PUT_NBI_SOURCE] = {.finish = SH_ON_DELIVERY},
    [SH_NBI_RESULT] = {.writes = true, .finish = SH_AT_QUIET},
    [SH_FETCH] = {.is_atomic = true, .obeys_fence = true},
    [SH_FETCH_UPDATE] = {.writes = true, .is_atomic = true, .obeys_fence = true},
    [SH_FETCH_NBI] = {.is_atomic = true, .obeys_fence = true, .finish = SH_ON_DELIVERY},
    [SH_UPDATE] = {.writes = true,
                   .is_atomic = true,
                   .obeys_fence = true,
                   .finish = SH_ON_DELIVERY},
    [SH_WAIT] = {.is_atomic = true},
    [SH_COLLECTIVE_RESULT] = {.writes = true, .is_collective = true},
    [SH_HELD_SOURCE] = {.finish = SH_WHEN_LET_GO},
    [SH_HELD_DEST] = {.writes = true, .is_collective = true, .finish = SH_WHEN_LET_GO},
};

static bool exclude_each_other(const struct sh_deed *a, const struct sh_deed *b)
{
    return a->type == b->type && a->is_of_shared_team == b->is_of_shared_team &&
           (!a->signal_update || !b->signal_update || a->signal_update == b->signal_update);
}

bool sh_deeds_conflict(const struct sh_deed *a, const struct sh_deed *b)
{
    const struct sh_manner_rules *first = &sh_manners[a->manner], *second = &sh_manners[b->manner];
    if (!first->writes && !second->writes)
        return false;
    if (b->manner == SH_WAIT) /* which is never remembered, and so never `a` */
        return first->is_atomic && a->type != b->type;
    if (first->is_atomic && second->is_atomic)
        return !exclude_each_other(a, b);
    if (first->is_plain && second->is_plain) /* among threads, that is a matter of the language */
        return a->pe != b->pe;
    return !first->is_collective || !second->is_collective;
}

static bool knows(const struct sh_clock *clock, const struct sh_access *access,
                  struct sh_subject subject)
{
    subject.pe = access->deed.pe;
    subject.thread = access->deed.thread;
    return sh_clock_time(clock, subject) >= access->time;
}

static bool is_delivered(const struct sh_access *earlier, const struct sh_deed *later,
                         const struct sh_clock *clock)
{
    const struct sh_deed *deed = &earlier->deed;
    struct sh_subject subject = {.context = deed->context, .kind = SH_KNOWS_FENCED};
    if (sh_manners[later->manner].obeys_fence && later->pe == deed->pe &&
        later->context == deed->context && later->target == deed->target &&
        knows(clock, earlier, subject))
        return true;
    subject.kind = SH_KNOWS_DELIVERED;
    subject.target = deed->target;
    if (knows(clock, earlier, subject))
        return true;
    subject.kind = SH_KNOWS_SIGNALLED;
    subject.slot = deed->signal - 1U;
    return deed->signal && knows(clock, earlier, subject);
}

bool sh_is_ordered(const struct sh_access *earlier, const struct sh_deed *later,
                   const struct sh_clock *clock)
{
    const struct sh_deed *deed = &earlier->deed;
    enum sh_finish finish = sh_manners[deed->manner].finish;
    if (finish == SH_WHEN_LET_GO)
        return false;
    if (finish == SH_AT_RETURN) {
        if (deed->pe == later->pe && deed->thread == later->thread)
            return true;
        if (deed->manner != SH_STORE || deed->pe == deed->target || deed->pe == later->pe)
            return knows(clock, earlier, (struct sh_subject){.kind = SH_KNOWS_THREAD});
        if (knows(clock, earlier, (struct sh_subject){.kind = SH_KNOWS_STORES}))
            return true;
    } else if (knows(clock, earlier,
                     (struct sh_subject){.context = deed->context, .kind = SH_KNOWS_QUIET}) ||
               knows(clock, earlier,
                     (struct sh_subject){.context = deed->context,
                                         .kind = SH_KNOWS_COMPLETED,
                                         .target = deed->target}) ||
               (finish == SH_ON_DELIVERY && is_delivered(earlier, later, clock))) {
        return true;
    }
    return knows(clock, earlier, (struct sh_subject){.kind = SH_KNOWS_ALL});
}

bool sh_supersedes(const struct sh_deed *later, const struct sh_deed *earlier, bool is_ordered)
{
    const struct sh_manner_rules *first = &sh_manners[earlier->manner],
                                 *second = &sh_manners[later->manner];
    _Static_assert(offsetof(struct sh_deed, site) == 0, "the rest follows it");
    if (memcmp((const char *)earlier + sizeof later->site, (const char *)later + sizeof later->site,
               sizeof *later - sizeof later->site) == 0)
        return true; /* whatever finishes this finishes that */
    if (!is_ordered || second->finish == SH_WHEN_LET_GO || (first->writes && !second->writes))
        return false;
    return !second->is_atomic || (first->is_atomic && exclude_each_other(earlier, later));
}
