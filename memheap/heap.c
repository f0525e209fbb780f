#include "memheap/heap.h"

#include "base/settings.h"
#include "memheap/backing.h"
#include "memheap/budget.h"
#include "memheap/density.h"
#include "memheap/survey.h"

/* Larger sizes and alignments fit no heap. Clamping them keeps the arithmetic from wrapping. */
#define LARGEST_REQUEST ((size_t)1 << 60)

struct sh_heap_plan sh_heap_plan_from_settings(void)
{
    return (struct sh_heap_plan){SH_SEGMENT_HEAP, sh_settings.symmetric_size, sh_settings.base,
                                 sh_settings.backend, sh_settings.huge_pages};
}

void sh_heap_start(struct sh_heap *heap, const struct sh_job *job, struct sh_heap_plan plan)
{
    struct sh_agreement call;
    sh_agreement_begin(&call, job, "shmem_init", 0);
    size_t share = sh_budget_share(job, sh_shm_expects_huge(plan.backend, plan.huge_pages));
    *heap = (struct sh_heap){.job = job, .share = share};
    sh_growth_start(&heap->growth, &call, plan, heap->share);
    sh_pages_start(&heap->pages, plan.segment, heap->growth.limit, sh_budget_spare(share));
    sh_survey_allow_guesses(sh_budget_guesses(share));
    if (plan.huge_pages != SH_HUGE_PAGES_OFF)
        sh_density_start(plan.segment, heap->growth.limit);
    struct sh_heap_info info = sh_heap_info(heap);
    sh_debug("heap at %p: %s, limit %s, back end %s, pages of %s", info.base,
             sh_size_text(info.size).text, sh_size_text(info.limit).text, info.backend,
             sh_size_text(info.page_size).text);
}

void sh_heap_stop(struct sh_heap *heap)
{
    sh_density_stop(heap->growth.plan.segment);
    sh_pages_stop(&heap->pages);
    sh_growth_stop(&heap->growth);
    sh_allocator_clear(&heap->allocator);
}

/* The checker can only tell `block + n` from the next block if there is a gap. A heap whose size
 * the user chose may have no room for gaps. */
static size_t with_gap(const struct sh_heap *heap, size_t size)
{
    bool wanted = sh_settings.check && !heap->growth.plan.size.given;
    return wanted && size < heap->growth.limit ? sh_min(size + SH_BLOCK_GRAIN, heap->growth.limit)
                                               : size;
}

static struct sh_range find_place(struct sh_heap *heap, size_t size, size_t alignment)
{
    size = sh_min(size, LARGEST_REQUEST);
    alignment = sh_min(sh_max(alignment, SH_BLOCK_GRAIN), LARGEST_REQUEST);
    return sh_allocator_find(&heap->allocator, size, alignment, (uintptr_t)heap->growth.own->base,
                             heap->growth.own->size);
}

/* Only a size that the user set can exceed the share, and that is an order. */
static void warn_if_over_share(struct sh_heap *heap, const char *routine, size_t total)
{
    if (total <= heap->share || heap->warned_of_share || heap->job->me != 0)
        return;
    heap->warned_of_share = true;
    sh_warn(routine,
            "%s are allocated, but a PE's share of the memory is %s; if all PEs touch it all, "
            "the system will swap or kill the job",
            sh_size_text(total).text, sh_size_text(heap->share).text);
}

/* Collective, ending with a barrier. Puts memory under a place that the allocator does not list
 * yet. */
SH_INLINE bool provide(struct sh_heap *heap, struct sh_agreement *call, struct sh_range place,
                       bool zeroed)
{
    if (place.end > heap->growth.own->size && !sh_growth_reach(&heap->growth, call, place.end))
        return false;
    if (!sh_agree(call, sh_pages_occupy(&heap->pages, place, zeroed, &call->error)))
        return false;
    warn_if_over_share(heap, call->routine, heap->allocator.used + sh_range_size(place));
    return true;
}

/* Collective, ending with a barrier. Memory that any PE keeps idle may be what is lacking. */
static bool trim_and_provide(struct sh_heap *heap, struct sh_agreement *call, struct sh_range place,
                             bool zeroed)
{
    sh_pages_trim(&heap->pages);
    sh_agree(call, true);
    return provide(heap, call, place, zeroed);
}

static void *refuse(struct sh_heap *heap, struct sh_agreement *call, struct sh_range place,
                    size_t size)
{
    sh_pages_vacate(&heap->pages, &heap->allocator,
                    sh_range_overlap(place, (struct sh_range){0, heap->growth.own->size}));
    sh_pages_trim(&heap->pages);
    if (call->reports)
        sh_warn(call->routine, "no room for %s with %s in use: %s", sh_size_text(size).text,
                sh_size_text(heap->allocator.used).text, call->error.text);
    return NULL;
}

void *sh_heap_allocate(struct sh_heap *heap, const char *routine, size_t size, size_t alignment,
                       bool zeroed)
{
    struct sh_agreement call;
    size_t room = with_gap(heap, size);
    sh_agreement_begin(&call, heap->job, routine, sh_agreement_digest(SIZE_MAX, room, alignment));
    struct sh_range place = find_place(heap, room, alignment);
    if (!provide(heap, &call, place, zeroed) && !trim_and_provide(heap, &call, place, zeroed))
        return refuse(heap, &call, place, size);
    sh_allocator_add(&heap->allocator, place);
    return heap->growth.own->base + place.start;
}

static struct sh_range live_block(const struct sh_heap *heap, const char *routine,
                                  const void *block)
{
    size_t offset = (uintptr_t)block - (uintptr_t)heap->growth.own->base;
    struct sh_range found;
    if (offset >= heap->growth.own->size)
        sh_die(routine, "%p is not in the symmetric heap; pass a pointer from shmem_malloc", block);
    if (!sh_allocator_look_up(&heap->allocator, offset, &found))
        sh_die(routine, "%p is not an allocated block; was it already freed?", block);
    if (found.start != offset)
        sh_die(routine, "%p is %zu bytes into a block; pass the block's start, %p", block,
               offset - found.start, (void *)(heap->growth.own->base + found.start));
    return found;
}

enum sh_heap_address sh_heap_classify(const struct sh_heap *heap, const void *address)
{
    size_t offset = (uintptr_t)address - (uintptr_t)heap->growth.own->base;
    struct sh_range found;
    if (offset >= heap->growth.own->size)
        return SH_HEAP_OUTSIDE;
    if (!sh_allocator_look_up(&heap->allocator, offset, &found))
        return SH_HEAP_FREE;
    return found.start == offset ? SH_HEAP_BLOCK : SH_HEAP_INSIDE_BLOCK;
}

void sh_heap_free(struct sh_heap *heap, const char *routine, void *block)
{
    struct sh_range old = live_block(heap, routine, block);
    struct sh_agreement call;
    sh_agreement_begin(&call, heap->job, routine, sh_agreement_digest(old.start, 0, 0));
    sh_agree(&call, true);
    sh_allocator_remove(&heap->allocator, old);
    sh_pages_vacate(&heap->pages, &heap->allocator, old);
}

/* The same place if the block can end there, in a heap grown if need be. */
static struct sh_range find_new_place(struct sh_heap *heap, struct sh_range old, size_t size)
{
    struct sh_range gap;
    sh_allocator_look_up(&heap->allocator, old.start, &gap);
    size_t end = old.start + sh_round_up(sh_min(size, LARGEST_REQUEST), SH_BLOCK_GRAIN);
    if (end <= sh_min(gap.end, heap->growth.limit))
        return (struct sh_range){old.start, end};
    return find_place(heap, size, 0);
}

void *sh_heap_resize(struct sh_heap *heap, const char *routine, void *block, size_t size)
{
    struct sh_range old = live_block(heap, routine, block);
    struct sh_agreement call;
    size_t room = with_gap(heap, size);
    sh_agreement_begin(&call, heap->job, routine, sh_agreement_digest(old.start, room, 0));
    sh_allocator_remove(&heap->allocator, old);
    struct sh_range place = find_new_place(heap, old, room);
    /* This changes no contents, so other PEs may use the block until its barrier. */
    if (!provide(heap, &call, place, false) && !trim_and_provide(heap, &call, place, false)) {
        sh_allocator_add(&heap->allocator, old);
        return refuse(heap, &call, place, size);
    }
    sh_allocator_add(&heap->allocator, place);
    if (place.start != old.start) {
        size_t kept = sh_min(sh_range_size(old), size);
        sh_pages_move(&heap->pages, place.start, (struct sh_range){old.start, old.start + kept});
        sh_agree(&call, true);
    }
    sh_pages_vacate(&heap->pages, &heap->allocator, old);
    return heap->growth.own->base + place.start;
}

struct sh_heap_info sh_heap_info(const struct sh_heap *heap)
{
    enum sh_segment segment = heap->growth.plan.segment;
    struct sh_heap_info info = {
        .base = heap->growth.own->base,
        .size = heap->growth.own->size,
        .used = heap->allocator.used,
        .limit = heap->growth.limit,
        .page_size = SIZE_MAX,
        .backend = sh_shm_backend_name(sh_backing_at(segment, 0)->shm.key.backend),
    };
    for (size_t i = 0; i < sh_extent_count(segment); i++)
        info.page_size = sh_min(info.page_size, sh_backing_at(segment, i)->shm.key.page_size);
    return info;
}
