#include "tools/profile/timeline.h"

#include "base/range.h"

enum { SPANS_OF_A_JOB = 100000, FEWEST_SPANS = 100, FINEST_NS = 1000 };

size_t sh_timeline_capacity(int npes)
{
    return sh_max(SPANS_OF_A_JOB / (size_t)npes, FEWEST_SPANS);
}

static void append(struct sh_timeline *timeline, struct sh_span span)
{
    struct sh_span *last = timeline->count ? &timeline->spans[timeline->count - 1] : NULL;
    if (!last || span.end_ns - last->start_ns >= timeline->resolution_ns) {
        timeline->spans[timeline->count++] = span;
        return;
    }
    last->end_ns = span.end_ns;
    last->calls += span.calls;
    if (last->routine != span.routine)
        last->routine = NULL;
    if (last->stack != span.stack)
        last->stack = NULL;
}

static void coarsen(struct sh_timeline *timeline)
{
    size_t count = timeline->count;
    timeline->resolution_ns = sh_max(2 * timeline->resolution_ns, FINEST_NS);
    timeline->count = 0;
    for (size_t i = 0; i < count; i++)
        append(timeline, timeline->spans[i]);
}

void sh_timeline_add(struct sh_timeline *timeline, size_t capacity, struct sh_span span)
{
    if (!timeline->spans)
        timeline->spans = sh_alloc(capacity, sizeof span);
    if (timeline->count == capacity) {
        while (timeline->count > capacity - capacity / 4)
            coarsen(timeline);
    }
    append(timeline, span);
}
