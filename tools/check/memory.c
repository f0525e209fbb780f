#include "tools/check/memory.h"

#include "tools/check/misuse.h"
#include "tools/record/symbols.h"

#include <string.h>

_Thread_local struct sh_known_ranges sh_known_ranges __attribute__((tls_model("initial-exec")));

static void remember(uint64_t generation, struct sh_checked_range range)
{
    struct sh_known_ranges *known = &sh_known_ranges;
    if (known->generation != generation)
        *known = (struct sh_known_ranges){.generation = generation};
    known->ranges[known->next++ % SH_KNOWN_RANGES] = range;
}

static bool follows_live_block(struct sh_argument_range buffer, struct sh_block *before)
{
    return sh_blocks_find((uintptr_t)buffer.start - 1, before) && !before->freed_at;
}

static struct sh_text allocated_at(const struct sh_block *block)
{
    return sh_site_text(block->allocation->frames[0]);
}

static void in_freed_block(const struct sh_call *call, struct sh_argument_range buffer,
                           const struct sh_block *block)
{
    struct sh_block before;
    if (follows_live_block(buffer, &before)) /* either may be the mistake */
        sh_lapse(call, &before,
                 "%s starts just past the %zu-byte block allocated at %s, in a block that was "
                 "allocated at %s and freed at %s; check the index, or free it later",
                 buffer.name, before.bytes, allocated_at(&before).text, allocated_at(block).text,
                 sh_site_text(block->freed_at).text);
    else
        sh_lapse(call, block,
                 "%s is in a block that was allocated at %s and freed at %s; free it later",
                 buffer.name, allocated_at(block).text, sh_site_text(block->freed_at).text);
}

static void outside_blocks(const struct sh_call *call, struct sh_argument_range buffer)
{
    struct sh_block before;
    if (follows_live_block(buffer, &before))
        sh_lapse(call, &before,
                 "%s starts just past the %zu-byte block allocated at %s; check the index",
                 buffer.name, before.bytes, allocated_at(&before).text);
    else
        sh_lapse(call, NULL, "%s is in the heap but in no allocated block; check the index",
                 buffer.name);
}

static void check_block(const struct sh_call *call, struct sh_argument_range buffer)
{
    uint64_t generation = atomic_load(&sh_blocks_generation);
    struct sh_block block = {0};
    bool is_found = sh_blocks_find((uintptr_t)buffer.start, &block);
    size_t room = block.start + block.bytes - (uintptr_t)buffer.start;
    if (!is_found)
        outside_blocks(call, buffer);
    else if (block.freed_at)
        in_freed_block(call, buffer, &block);
    else if (buffer.bytes > room)
        sh_lapse(call, &block,
                 "%s overruns the %zu-byte block allocated at %s by %zu bytes; pass fewer "
                 "elements or allocate more",
                 buffer.name, block.bytes, allocated_at(&block).text, buffer.bytes - room);
    else
        remember(generation, (struct sh_checked_range){block.start, block.bytes});
}

void sh_check_symmetric_slowly(const struct sh_call *call, const char *name, const void *start,
                               size_t bytes)
{
    if (!bytes) /* then any pointer will do */
        return;
    if (!start)
        sh_null_argument(call, name);
    const struct sh_tool_interface *runtime = sh_tools.runtime;
    uint64_t generation = atomic_load(&sh_blocks_generation);
    struct sh_place place;
    if (runtime->locate(start, 1, &place) ? place.segment == SH_SEGMENT_HEAP
                                          : runtime->is_in_device_heap(start)) {
        check_block(call, (struct sh_argument_range){name, start, bytes});
    } else if (runtime->locate(start, bytes, &place)) {
        const struct sh_view *view = &runtime->space->own[place.segment];
        remember(generation, (struct sh_checked_range){(uintptr_t)view->base, view->size});
    } else if (!runtime->is_constant(start, bytes)) {
        sh_misuse(call, "the %zu bytes at %s are not symmetric; use %s", bytes, name,
                  call->routine->is_fortran
                      ? "a variable in COMMON or with SAVE, or memory from shpalloc"
                      : "a global or static variable, or memory from shmem_malloc");
    }
}

void sh_misaligned(const struct sh_call *call, const char *name, size_t alignment)
{
    sh_lapse(call, NULL, "%s is not aligned to %zu bytes, so access to it is not atomic; align it",
             name, alignment);
}

void sh_null_argument(const struct sh_call *call, const char *name)
{
    sh_misuse(call, "%s is NULL; check that its allocation succeeded", name);
}

void sh_check_disjoint(const struct sh_call *call, struct sh_argument_range a,
                       struct sh_argument_range b)
{
    uintptr_t distance = (uintptr_t)b.start - (uintptr_t)a.start;
    if (a.bytes && b.bytes && (distance < a.bytes || -distance < b.bytes))
        sh_lapse(call, NULL, "%s (%zu bytes) and %s (%zu bytes) overlap; use separate buffers",
                 a.name, a.bytes, b.name, b.bytes);
}

size_t sh_strided_span(const struct sh_call *call, size_t count, ptrdiff_t stride)
{
    size_t block = call->details->block, elements;
    if (!count || !block || stride < 1) /* libshmem refuses a bad stride */
        return 0;
    if (__builtin_add_overflow(sh_times(count - 1, (size_t)stride), block, &elements))
        return SIZE_MAX;
    return sh_times(elements, call->routine->element_size);
}

bool sh_has_gaps(const struct sh_call *call, size_t count)
{
    const struct sh_details *details = call->details;
    return count > 1 && ((size_t)details->dest_stride > details->block ||
                         (size_t)details->source_stride > details->block);
}
