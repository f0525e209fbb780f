/* An access to memory, and the specification's rules for two of them. */
#ifndef SH_TOOLS_RACE_DEEDS_H
#define SH_TOOLS_RACE_DEEDS_H

#include "tools/race/clock.h"
#include "tools/record/call.h"

enum sh_manner {
    SH_LOAD,
    SH_STORE,
    SH_READ, /* by a routine that has finished with the bytes when it returns */
    SH_WRITE,
    SH_PUT,
    SH_GET_NBI,
    SH_PUT_NBI_SOURCE,
    SH_NBI_RESULT,
    SH_FETCH, /* atomics: one that only reads, and one that also writes */
    SH_FETCH_UPDATE,
    SH_FETCH_NBI,
    SH_UPDATE,
    SH_WAIT,
    SH_COLLECTIVE_RESULT,
    SH_HELD_SOURCE, /* by a collective, until its owner lets go of it */
    SH_HELD_DEST,
    SH_MANNERS
};

/* Who accesses, and how. It has no padding, so that it compares as bytes. */
struct sh_deed {
    uint16_t site;
    uint16_t pe,
        target; /* the second is the memory's owner, or the PE that a buffer's call is for */
    uint16_t context;
    uint16_t signal; /* its slot plus 1, for a put that has one */
    uint8_t thread;
    uint8_t manner;
    uint8_t type; /* of an atomic or a wait */
    uint8_t signal_update;
    bool is_of_shared_team;
    bool is_bulk; /* a put of anything but one element */
};

struct sh_access {
    struct sh_deed deed;
    uint64_t time;
};

enum sh_finish { SH_AT_RETURN, SH_ON_DELIVERY, SH_AT_QUIET, SH_WHEN_LET_GO };

extern SH_HIDDEN const struct sh_manner_rules {
    bool writes, is_atomic, is_plain, is_collective;
    bool obeys_fence;
    enum sh_finish finish;
} sh_manners[SH_MANNERS];

/* Whether they race, if they touch the same bytes and nothing orders them. */
bool sh_deeds_conflict(const struct sh_deed *a, const struct sh_deed *b);

/* Whether `earlier` is finished before an access of `later` begins, whose thread knows `clock`. */
bool sh_is_ordered(const struct sh_access *earlier, const struct sh_deed *later,
                   const struct sh_clock *clock);

/* Whether whatever races with `earlier` will race with `later`, so that it can be forgotten. */
bool sh_supersedes(const struct sh_deed *later, const struct sh_deed *earlier, bool is_ordered);

#endif
