/* Checks of the memory that an argument names. */
#ifndef SH_TOOLS_CHECK_MEMORY_H
#define SH_TOOLS_CHECK_MEMORY_H

#include "tools/record/blocks.h"
#include "tools/record/call.h"
#include "tools/record/job.h"

enum { SH_KNOWN_RANGES = 8 };

/* Symmetric ranges that this thread last found in order, which spare it the table of blocks. */
struct sh_known_ranges {
    uint64_t generation;
    unsigned next;
    struct sh_checked_range {
        uintptr_t start;
        size_t bytes;
    } ranges[SH_KNOWN_RANGES];
};

extern SH_HIDDEN _Thread_local struct sh_known_ranges sh_known_ranges
    __attribute__((tls_model("initial-exec")));

/* The bytes that one argument of a call names. */
struct sh_argument_range {
    const char *name; /* the parameter's */
    const void *start;
    size_t bytes;
};

void sh_check_symmetric_slowly(const struct sh_call *call, const char *name, const void *start,
                               size_t bytes);
void sh_misaligned(const struct sh_call *call, const char *name, size_t alignment);
_Noreturn void sh_null_argument(const struct sh_call *call, const char *name);
void sh_check_disjoint(const struct sh_call *call, struct sh_argument_range a,
                       struct sh_argument_range b);

/* The remembered range that holds the bytes, or NULL. */
SH_INLINE const struct sh_checked_range *sh_known_range(const void *start, size_t bytes)
{
    const struct sh_known_ranges *known = &sh_known_ranges;
    /* Relaxed: the program must itself order a free before another thread's use of the block. */
    if (SH_UNLIKELY(known->generation !=
                    atomic_load_explicit(&sh_blocks_generation, memory_order_relaxed)))
        return NULL;
    for (const struct sh_checked_range *range = known->ranges;
         range < known->ranges + SH_KNOWN_RANGES; range++) {
        size_t offset = (uintptr_t)start - range->start;
        if (offset < range->bytes && bytes <= range->bytes - offset)
            return range;
    }
    return NULL;
}

/* The buffer lies within one live block, or among the globals. */
SH_INLINE void sh_check_symmetric(const struct sh_call *call, struct sh_argument_range buffer)
{
    if (!sh_known_range(buffer.start, buffer.bytes))
        sh_check_symmetric_slowly(call, buffer.name, buffer.start, buffer.bytes);
}

/* The buffer may be anywhere but at NULL; if it is in a heap, then within one live block. */
SH_INLINE void sh_check_local(const struct sh_call *call, struct sh_argument_range buffer)
{
    if (SH_UNLIKELY(!buffer.start) && buffer.bytes)
        sh_null_argument(call, buffer.name);
    const struct sh_view *heap = &sh_tools.runtime->space->own[SH_SEGMENT_HEAP];
    if (sh_view_holds(heap, (uintptr_t)buffer.start - (uintptr_t)heap->base, 1) ||
        (SH_UNLIKELY(sh_tools.runtime->space->uses_device) &&
         sh_tools.runtime->is_in_device_heap(buffer.start)))
        sh_check_symmetric(call, buffer);
}

/* An array of words of `size` bytes, which atomics act on. */
SH_INLINE void sh_check_words(const struct sh_call *call, struct sh_argument_range buffer,
                              size_t size)
{
    if (SH_UNLIKELY((uintptr_t)buffer.start & (size - 1)) && buffer.bytes)
        sh_misaligned(call, buffer.name, size);
    sh_check_symmetric(call, buffer);
}

/* From the first byte to the last of `count` blocks whose starts are `stride` elements apart. */
size_t sh_strided_span(const struct sh_call *call, size_t count, ptrdiff_t stride);

/* Whether either span of a strided call holds bytes that the call leaves alone. */
bool sh_has_gaps(const struct sh_call *call, size_t count);

#endif
