/* What the stand-in driver has seen this process do. */
#ifndef TESTS_GPU_STAND_IN_COUNTS_H
#define TESTS_GPU_STAND_IN_COUNTS_H

#include <stddef.h>

struct stand_in_counts {
    /* Bytes, counted as a copy is queued: device to device, and between device and host. */
    size_t device_bytes, pinned_bytes, pageable_bytes;
    /* Calls that may block: on a context, a stream or an event, and copies from host to host. */
    size_t synchronizations;
    /* Made and not yet given back, even if the context has been reset, so that leaks show. */
    size_t allocations, mappings, streams, events, registrations, context_references;
};

/* Works at any time, also before cuInit and at exit. */
struct stand_in_counts stand_in_counts(void);

#endif
