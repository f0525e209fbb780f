/* Memory management. */
#include "runtime/api/memory.h"
#include "memheap/heap.h"
#include "runtime/api/export.h"
#include "runtime/coll/requests.h"
#include "runtime/coll/team.h"
#include "runtime/job/device_start.h"
#include "runtime/job/monitor.h"
#include "runtime/transfer.h"
#include "sshmem/sshmem.h"
#include "transports/device/device.h"

/* The barriers of these routines complete the default context's traffic. Updates that other
 * contexts hold back must not outlive their block either. */
static void complete_traffic(const char *routine)
{
    sh_refuse_in_iteration(routine);
    sh_contexts_release_updates();
    sh_drain(&sh_default_context);
}

static void *allocate(const char *routine, size_t size, size_t alignment, bool zeroed)
{
    sh_require_init(routine);
    if (!size)
        return NULL;
    complete_traffic(routine);
    void *block = sh_heap_allocate(&sh_state.heap, routine, size, alignment, zeroed);
    if (size >= SH_HUGE_PAGE)
        sh_monitor_note_allocation();
    return block;
}

static void *allocate_aligned(const char *routine, size_t alignment, size_t size)
{
    if (!size || (alignment && !(alignment & (alignment - 1))))
        return allocate(routine, size, alignment, false);
    sh_require_init(routine);
    if (sh_state.job.me == 0)
        sh_warn(
            routine,
            "alignment %zu is not a power of two, so the result is NULL; use 8, 16, 32 and so on",
            alignment);
    complete_traffic(routine);
    sh_world_agree_max(routine, NULL, 0); /* a failed allocation is a barrier too */
    return NULL;
}

static void release(const char *routine, void *block)
{
    if (!block)
        return;
    sh_require_init(routine);
    complete_traffic(routine);
    sh_requests_leave_block(block);
    if (sh_is_in_device_heap(block))
        sh_device_free(routine, block);
    else
        sh_heap_free(&sh_state.heap, routine, block);
}

void *sh_resize(const char *routine, void *block, size_t size)
{
    if (!block)
        return allocate(routine, size, 0, false);
    if (!size) {
        release(routine, block);
        return NULL;
    }
    sh_require_init(routine);
    sh_refuse_device(routine, "ptr", block);
    complete_traffic(routine);
    sh_requests_leave_block(block);
    block = sh_heap_resize(&sh_state.heap, routine, block, size);
    if (size >= SH_HUGE_PAGE)
        sh_monitor_note_allocation();
    return block;
}

SH_API(void *, shmem_malloc, (size_t size))
{
    return allocate(SH_ROUTINE, size, 0, false);
}

/* Every block has its cache lines to itself, which is all that atomics and signals need. */
SH_API(void *, shmem_malloc_with_hints, (size_t size, long hints))
{
    if (!size || !(hints & SHMEMX_MALLOC_DEVICE))
        return allocate(SH_ROUTINE, size, 0, false);
    sh_require_init(SH_ROUTINE);
    complete_traffic(SH_ROUTINE);
    return sh_allocate_on_device(SH_ROUTINE, size);
}

SH_API(void *, shmem_calloc, (size_t count, size_t size))
{
    return allocate(SH_ROUTINE, sh_bytes_of(count, size), 0, true);
}

SH_API(void *, shmem_align, (size_t alignment, size_t size))
{
    return allocate_aligned(SH_ROUTINE, alignment, size);
}

SH_API(void *, shmem_realloc, (void *ptr, size_t size))
{
    return sh_resize(SH_ROUTINE, ptr, size);
}

SH_API(void, shmem_free, (void *ptr))
{
    release(SH_ROUTINE, ptr);
}

SH_API(void *, shmalloc, (size_t size))
{
    return allocate(SH_ROUTINE, size, 0, false);
}

SH_API(void *, shmemalign, (size_t alignment, size_t size))
{
    return allocate_aligned(SH_ROUTINE, alignment, size);
}

SH_API(void *, shrealloc, (void *ptr, size_t size))
{
    return sh_resize(SH_ROUTINE, ptr, size);
}

SH_API(void, shfree, (void *ptr))
{
    release(SH_ROUTINE, ptr);
}

SH_API(void, shmemx_heap_info, (shmemx_heap_info_t * info))
{
    sh_require_init(SH_ROUTINE);
    struct sh_heap_info heap = sh_heap_info(&sh_state.heap);
    *info = (shmemx_heap_info_t){heap.base,  heap.size,      heap.used,
                                 heap.limit, heap.page_size, heap.backend};
}
