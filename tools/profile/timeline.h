/* One thread's calls over time, in bounded memory: short ones merge as the run grows. */
#ifndef SH_TOOLS_PROFILE_TIMELINE_H
#define SH_TOOLS_PROFILE_TIMELINE_H

#include "tools/record/call.h"

struct sh_span {
    uint64_t start_ns, end_ns, calls;
    const struct sh_routine *routine; /* NULL if the calls are of several routines */
    const struct sh_stack *stack;     /* likewise */
};

struct sh_timeline {
    struct sh_span *spans;
    size_t count;
    uint64_t resolution_ns; /* neighbours merge if they fit into this together */
};

/* The most spans of one thread. */
size_t sh_timeline_capacity(int npes);

void sh_timeline_add(struct sh_timeline *timeline, size_t capacity, struct sh_span span);

#endif
