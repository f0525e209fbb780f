/* How the members of a collective come to know what the others knew when they called it. */
#ifndef SH_TOOLS_RACE_MEETINGS_H
#define SH_TOOLS_RACE_MEETINGS_H

#include "tools/race/agents.h"
#include "tools/record/handles.h"

struct sh_meeting {
    const char *routine;
    struct sh_pe_set members;
    int rank;
    uint64_t tag; /* the same on all members, and for no other collective */
};

/* What a meeting yields. The caller frees the clock. */
struct sh_outcome {
    struct sh_clock clock;
    uint64_t order; /* no member's Lamport time was later when it came */
    uint64_t sum;
};

/* Waits for all members. The outcome has the knowledge of those that tell, and the sum of `count`.
 */
struct sh_outcome sh_meet(struct sh_agent *agent, const struct sh_meeting *meeting, bool tells,
                          uint64_t count);

/* The two halves, for a non-blocking collective. The second hears one member, or with -1 all. */
void sh_meeting_announce(struct sh_agent *agent, const struct sh_meeting *meeting);
struct sh_outcome sh_meeting_hear(const struct sh_meeting *meeting, int rank);

#endif
