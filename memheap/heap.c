#include "memheap/heap.h"

#include "base/settings.h"
#include "memheap/backing.h"
#include "memheap/budget.h"
#include "memheap/growth.h"
#include "memheap/pages.h"

#include <string.h>

/* Larger sizes and alignments fit no heap. Clamping them keeps the arithmetic from wrapping. */
#define LARGEST_REQUEST ((size_t)1 << 60)

static struct sh_view *const own = &sh_space.own[SH_SEGMENT_HEAP];

static struct heap {
    const struct sh_job *job;
    struct sh_allocator books;
    size_t limit, share;
    bool warned_of_share;
} heap;

static uint32_t digest(size_t offset, size_t size, size_t alignment)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    return (uint32_t)((((offset * odd + size) * odd + alignment) * odd) >> 32);
}

void sh_heap_start(const struct sh_job *job)
{
    struct sh_call call;
    sh_call_begin(&call, job, "shmem_init", 0);
    heap = (struct heap){.job = job, .share = sh_budget_share(job)};
    heap.limit = sh_growth_start(&call, heap.share);
    sh_pages_start(heap.limit);
    struct sh_heap_info info = sh_heap_info();
    sh_debug("heap at %p: %s, limit %s, back end %s, pages of %s", info.base,
             sh_size_text(info.size).text, sh_size_text(info.limit).text, info.backend,
             sh_size_text(info.page_size).text);
}

void sh_heap_stop(void)
{
    sh_pages_stop();
    sh_growth_stop();
    sh_allocator_clear(&heap.books);
}

/* The checker can only tell `block + n` from the next block if there is a gap. A heap whose size
 * the user chose may have no room for gaps. */
static size_t with_gap(size_t size)
{
    bool wanted = sh_settings.check && !sh_settings.symmetric_size.given;
    return wanted && size < heap.limit ? sh_min(size + SH_BLOCK_GRAIN, heap.limit) : size;
}

static struct sh_range find_place(size_t size, size_t alignment)
{
    size = sh_min(size, LARGEST_REQUEST);
    alignment = sh_min(sh_max(alignment, SH_BLOCK_GRAIN), LARGEST_REQUEST);
    return sh_allocator_find(&heap.books, size, alignment, (uintptr_t)own->base, own->size);
}

/* Only a size that the user set can exceed the share, and that is an order. */
static void warn_if_over_share(const char *routine, size_t total)
{
    if (total <= heap.share || heap.warned_of_share || heap.job->me != 0)
        return;
    heap.warned_of_share = true;
    sh_warn(routine,
            "%s are allocated, but a PE's share of the memory is %s; if all PEs touch it all, "
            "the system will swap or kill the job",
            sh_size_text(total).text, sh_size_text(heap.share).text);
}

/* Collective, ending with a barrier. Puts memory under a place that the books do not list yet. */
static bool provide(struct sh_call *call, struct sh_range place, bool zeroed)
{
    if (place.end > own->size && !sh_growth_reach(call, place.end))
        return false;
    size_t size = sh_range_size(place), total = heap.books.used + size;
    bool occupied = sh_pages_occupy(place, zeroed, &call->error);
    if (occupied && sh_budget_allows_huge(heap.share, size, total, zeroed))
        sh_pages_make_huge(place);
    if (!sh_call_agree(call, occupied))
        return false;
    warn_if_over_share(call->routine, total);
    return true;
}

static void *refuse(struct sh_call *call, struct sh_range place, size_t size)
{
    sh_pages_vacate(&heap.books, sh_range_overlap(place, (struct sh_range){0, own->size}));
    sh_pages_trim();
    if (call->reports)
        sh_warn(call->routine, "no room for %s with %s in use: %s", sh_size_text(size).text,
                sh_size_text(heap.books.used).text, call->error.text);
    return NULL;
}

void *sh_heap_allocate(const char *routine, size_t size, size_t alignment, bool zeroed)
{
    struct sh_call call;
    size_t room = with_gap(size);
    sh_call_begin(&call, heap.job, routine, digest(SIZE_MAX, room, alignment));
    struct sh_range place = find_place(room, alignment);
    if (!provide(&call, place, zeroed))
        return refuse(&call, place, size);
    sh_allocator_add(&heap.books, place);
    return own->base + place.start;
}

static struct sh_range live_block(const char *routine, const void *block)
{
    size_t offset = (uintptr_t)block - (uintptr_t)own->base;
    struct sh_range found;
    if (offset >= own->size)
        sh_die(routine, "%p is not in the symmetric heap; pass a pointer from shmem_malloc", block);
    if (!sh_allocator_look_up(&heap.books, offset, &found))
        sh_die(routine, "%p is not an allocated block; was it already freed?", block);
    if (found.start != offset)
        sh_die(routine, "%p is %zu bytes into a block; pass the block's start, %p", block,
               offset - found.start, (void *)(own->base + found.start));
    return found;
}

void sh_heap_free(const char *routine, void *block)
{
    struct sh_range old = live_block(routine, block);
    struct sh_call call;
    sh_call_begin(&call, heap.job, routine, digest(old.start, 0, 0));
    sh_call_agree(&call, true);
    sh_allocator_remove(&heap.books, old);
    sh_pages_vacate(&heap.books, old);
}

/* The same place if the block can end there, in a heap grown if need be. */
static struct sh_range find_new_place(struct sh_range old, size_t size)
{
    struct sh_range gap;
    sh_allocator_look_up(&heap.books, old.start, &gap);
    size_t end = old.start + sh_round_up(sh_min(size, LARGEST_REQUEST), SH_BLOCK_GRAIN);
    if (end <= sh_min(gap.end, heap.limit))
        return (struct sh_range){old.start, end};
    return find_place(size, 0);
}

void *sh_heap_resize(const char *routine, void *block, size_t size)
{
    struct sh_range old = live_block(routine, block);
    struct sh_call call;
    size_t room = with_gap(size);
    sh_call_begin(&call, heap.job, routine, digest(old.start, room, 0));
    sh_allocator_remove(&heap.books, old);
    struct sh_range place = find_new_place(old, room);
    /* This changes no contents, so other PEs may use the block until its barrier. */
    if (!provide(&call, place, false)) {
        sh_allocator_add(&heap.books, old);
        return refuse(&call, place, size);
    }
    sh_allocator_add(&heap.books, place);
    if (place.start != old.start) {
        memmove(own->base + place.start, block, sh_min(sh_range_size(old), size));
        sh_call_agree(&call, true);
    }
    sh_pages_vacate(&heap.books, old);
    return own->base + place.start;
}

struct sh_heap_info sh_heap_info(void)
{
    struct sh_heap_info info = {
        .base = own->base,
        .size = own->size,
        .used = heap.books.used,
        .limit = heap.limit,
        .page_size = SIZE_MAX,
        .backend = sh_shm_backend_name(sh_backing_at(SH_SEGMENT_HEAP, 0)->shm.key.backend),
    };
    for (size_t i = 0; i < sh_extent_count(SH_SEGMENT_HEAP); i++)
        info.page_size =
            sh_min(info.page_size, sh_backing_at(SH_SEGMENT_HEAP, i)->shm.key.page_size);
    return info;
}
