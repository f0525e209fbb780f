/* From an operation's arguments to where it goes, or to a diagnosis in the name of `routine`. */
#ifndef SH_RUNTIME_TARGET_H
#define SH_RUNTIME_TARGET_H

#include "memheap/device_heap.h"
#include "runtime/context.h"

/* How this PE reaches some host memory of a PE. */
struct sh_reach {
    int pe; /* in the world */
    struct sh_place place;
    void *mapped; /* NULL if only the network reaches it */
};

void sh_require_context(const char *routine, const struct sh_context *context);

/* Both die, explaining, unless the range is symmetric: in host memory, or in device memory. */
struct sh_place sh_require_symmetric(const char *routine, const void *address, size_t bytes);
struct sh_device_place sh_require_in_device_heap(const char *routine, const void *address,
                                                 size_t bytes);

_Noreturn void sh_die_of_bad_pe(const char *routine, const struct sh_context *context, int pe)
    __attribute__((cold));
_Noreturn void sh_die_of_bad_address(const char *routine, const void *address, size_t bytes)
    __attribute__((cold));

/* A product that overflows becomes SIZE_MAX, which no segment holds. */
SH_INLINE size_t sh_bytes_of(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/* From the first block's start to the last block's end, in bytes; SIZE_MAX on overflow. */
SH_INLINE size_t sh_span_of_blocks(size_t blocks, size_t stride, size_t block)
{
    size_t gaps = sh_bytes_of(blocks - 1, stride);
    return gaps > SIZE_MAX - block ? SIZE_MAX : gaps + block;
}

SH_INLINE int sh_checked_world_pe(const char *routine, const struct sh_context *context, int pe)
{
    int world = sh_pe_set_at(&context->members, pe);
    if (SH_UNLIKELY((unsigned)world >= sh_space.npes))
        sh_die_of_bad_pe(routine, context, pe);
    return world;
}

SH_INLINE struct sh_reach sh_reach_to_write(const char *routine, const struct sh_context *context,
                                            const void *address, size_t bytes, int pe)
{
    struct sh_reach reach = {.pe = sh_checked_world_pe(routine, context, pe)};
    if (SH_UNLIKELY(!sh_locate(address, bytes, &reach.place)))
        sh_die_of_bad_address(routine, address, bytes);
    reach.mapped = sh_mapped(reach.place, bytes, reach.pe);
    return reach;
}

/* Constants are alike on every PE, so this PE's own copy serves a read. */
SH_INLINE struct sh_reach sh_reach_to_read(const char *routine, const struct sh_context *context,
                                           const void *address, size_t bytes, int pe)
{
    struct sh_place place;
    if (SH_UNLIKELY(!sh_locate(address, bytes, &place)) && sh_image_holds_constant(address, bytes))
        return (struct sh_reach){.pe = sh_checked_world_pe(routine, context, pe),
                                 .mapped = (void *)address};
    return sh_reach_to_write(routine, context, address, bytes, pe);
}

#endif
