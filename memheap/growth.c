#include "memheap/growth.h"

#include "memheap/backing.h"
#include "memheap/budget.h"
#include "memheap/neighbours.h"
#include "memheap/numa.h"
#include "memheap/reserve.h"

#include <errno.h>
#include <inttypes.h>

/* Small, and growing by only half, because the verbs back end pins an extent whole. */
#define FIRST_SIZE (4 * SH_MIB)
#define SMALLEST_STEP (8 * SH_MIB)

#define LARGEST_HEAP ((size_t)1 << 56)
#define PROPOSALS 16

/* The first is clear of ASan's shadow; the second suits TSan and 39-bit address spaces. */
static const uintptr_t preferred_bases[] = {0x200000000000, 0x2000000000};

static void require_equal_settings(const struct sh_growth *heap, struct sh_agreement *call)
{
    const struct sh_optional_size *size = &heap->plan.size;
    const struct {
        const char *name;
        uint64_t value;
    } settings[] = {
        {"SHMEM_SYMMETRIC_SIZE", size->given ? size->bytes : UINT64_MAX},
        {"SYMHEAP_BASE", heap->plan.base},
        {"SYMHEAP_BACKEND", (uint64_t)heap->plan.backend},
        {"SYMHEAP_HUGE_PAGES", (uint64_t)heap->plan.huge_pages},
    };
    enum { COUNT = sizeof settings / sizeof *settings };
    uint64_t highest[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        highest[i] = settings[i].value;
    call->job->agree_max(call->routine, highest, COUNT);
    bool equal = true;
    for (size_t i = 0; i < COUNT && equal; i++) {
        if (settings[i].value != highest[i])
            equal = sh_fail(&call->error, "%s differs between PEs; give all the same value",
                            settings[i].name);
    }
    sh_agree_or_die(call, equal);
}

static void agree_on_limit(struct sh_growth *heap, struct sh_agreement *call, size_t share)
{
    if (heap->plan.size.given) {
        size_t bytes = sh_min(heap->plan.size.bytes, LARGEST_HEAP);
        heap->limit = sh_round_up(sh_max(bytes, 1), SH_HUGE_PAGE);
        return;
    }
    uint64_t highest[] = {~share, ~sh_budget_addressable(call->job, share),
                          sh_transparent_page_size()};
    call->job->agree_max(call->routine, highest, 3);
    heap->limit = ~highest[1];
    heap->limited_by_address_space = heap->limit < ~highest[0];
    heap->huge_page = highest[2];
}

static bool explain_no_room(const struct sh_growth *heap, struct sh_error *error, uintptr_t base)
{
    if (errno != EEXIST)
        return sh_fail(error,
                       "no %s of address space for the heap: %m; raise ulimit -v or set a "
                       "smaller SHMEM_SYMMETRIC_SIZE",
                       sh_size_text(heap->limit).text);
    return sh_fail(error, "the heap's %s at %#" PRIxPTR " are taken or not allowed; %s",
                   sh_size_text(heap->limit).text, base,
                   heap->plan.base ? "change or unset SYMHEAP_BASE"
                                   : "set SYMHEAP_BASE or a smaller SHMEM_SYMMETRIC_SIZE");
}

static bool reserve_heap(const struct sh_growth *heap, uintptr_t base, struct sh_error *error)
{
    heap->own->base = sh_reserve_at(base, heap->limit) ? (char *)base : NULL;
    return heap->own->base || explain_no_room(heap, error, base);
}

static bool try_base(const struct sh_growth *heap, struct sh_agreement *call, uintptr_t base)
{
    if (sh_agree(call, reserve_heap(heap, base, &call->error)))
        return true;
    if (heap->own->base)
        sh_unreserve(heap->own->base, heap->limit);
    return false;
}

/* Each PE's kernel names a free range. Most fill the address space downwards, so the lowest is
 * likely free on all; valgrind fills it upwards. Later rounds move further out. */
static uintptr_t propose_base(const struct sh_growth *heap, struct sh_agreement *call,
                              unsigned round)
{
    char *free_here = sh_reserve(heap->limit);
    sh_agree_or_die(call, free_here || explain_no_room(heap, &call->error, 0));
    sh_unreserve(free_here, heap->limit);
    uint64_t bounds[] = {(uintptr_t)free_here, ~(uintptr_t)free_here};
    call->job->agree_max(call->routine, bounds, 2);
    size_t distance = round / 2 * sh_max(heap->limit, 1024 * SH_MIB);
    return round % 2 ? bounds[0] + distance : ~bounds[1] - distance;
}

static void agree_on_base(const struct sh_growth *heap, struct sh_agreement *call)
{
    if (heap->plan.base) {
        sh_agree_or_die(call, reserve_heap(heap, heap->plan.base, &call->error));
        return;
    }
    for (size_t i = 0; i < sizeof preferred_bases / sizeof *preferred_bases; i++) {
        if (try_base(heap, call, preferred_bases[i]))
            return;
    }
    for (unsigned round = 0; round < PROPOSALS; round++) {
        if (try_base(heap, call, propose_base(heap, call, round)))
            return;
    }
    sh_agree_or_die(call, !call->reports);
}

static struct sh_backing *stage_extent(const struct sh_growth *heap, size_t new_size,
                                       struct sh_error *error)
{
    struct sh_backing backing = {.extent = {heap->own->size, new_size - heap->own->size}};
    char *base = heap->own->base + backing.extent.offset;
    if (!sh_shm_create(&backing.shm, heap->plan.backend, heap->plan.huge_pages, base,
                       backing.extent.size, error))
        return NULL;
    sh_numa_claim(base, backing.extent.size);
    return sh_backing_stage(heap->plan.segment, &backing);
}

/* Pinning commits the whole heap, and the kernel would answer by killing a process. */
static bool may_pin(const struct sh_growth *heap, size_t size, size_t share, struct sh_error *error)
{
    return heap->plan.backend != SH_BACKEND_VERBS || size <= share ||
           sh_fail(error,
                   "the verbs back end pins it all, and a PE's share of the memory is %s; "
                   "lower SHMEM_SYMMETRIC_SIZE",
                   sh_size_text(share).text);
}

void sh_growth_start(struct sh_growth *heap, struct sh_agreement *call, struct sh_heap_plan plan,
                     size_t share)
{
    *heap = (struct sh_growth){.plan = plan, .own = &sh_space.own[plan.segment]};
    require_equal_settings(heap, call);
    agree_on_limit(heap, call, share);
    agree_on_base(heap, call);

    size_t size = heap->plan.size.given ? heap->limit : sh_min(FIRST_SIZE, heap->limit);
    bool created =
        may_pin(heap, size, share, &call->error) && stage_extent(heap, size, &call->error);
    if (created) /* before the barrier, after which other PEs may use it */
        sh_backing_commit(heap->plan.segment);
    else
        sh_fail(&call->error, "cannot create a heap of %s: %s", sh_size_text(size).text,
                call->error.text);
    sh_agree_or_die(call, created);
    sh_neighbours_map(heap->plan.segment, heap->limit);
}

void sh_growth_stop(struct sh_growth *heap)
{
    sh_neighbours_unmap(heap->plan.segment);
    char *base = heap->own->base;
    size_t extents = sh_extent_count(heap->plan.segment);
    sh_backing_clear(heap->plan.segment); /* first, so that no descriptor is on loan */
    for (size_t i = 0; i < extents; i++)
        sh_shm_destroy(&sh_backing_at(heap->plan.segment, i)->shm);
    sh_unreserve(base, heap->limit);
}

static bool grow_to(const struct sh_growth *heap, struct sh_agreement *call, size_t new_size)
{
    struct sh_backing *staged = stage_extent(heap, new_size, &call->error);
    if (sh_agree(call, sh_neighbours_offer(heap->plan.segment, staged, &call->error)) &&
        sh_agree(call, sh_neighbours_extend(heap->plan.segment, &call->error))) {
        sh_backing_commit(heap->plan.segment);
        sh_neighbours_publish(heap->plan.segment);
        sh_debug("the heap grew to %s", sh_size_text(new_size).text);
        return true;
    }
    sh_neighbours_retract(heap->plan.segment);
    if (staged) {
        sh_backing_withdraw(heap->plan.segment);
        sh_shm_destroy(&staged->shm);
    }
    return false;
}

static bool explain_limit(const struct sh_growth *heap, struct sh_error *error)
{
    struct sh_size_text size = sh_size_text(heap->limit);
    if (heap->plan.size.given)
        return sh_fail(error,
                       "the heap is fixed at %s; raise SHMEM_SYMMETRIC_SIZE, or unset it "
                       "to let the heap grow",
                       size.text);
    if (heap->limited_by_address_space)
        return sh_fail(error,
                       "the address space allows a heap of %s; raise ulimit -v, or set "
                       "SHMEM_SYMMETRIC_SIZE",
                       size.text);
    return sh_fail(error,
                   "a PE's share of the memory is %s; run fewer PEs per host, or set "
                   "SHMEM_SYMMETRIC_SIZE",
                   size.text);
}

bool sh_growth_reach(struct sh_growth *heap, struct sh_agreement *call, size_t needed)
{
    if (needed > heap->limit)
        return sh_agree(call, explain_limit(heap, &call->error));
    if (sh_extent_count(heap->plan.segment) == SH_MAX_EXTENTS)
        return sh_agree(call, sh_fail(&call->error,
                                      "the heap has grown %d times; set "
                                      "SHMEM_SYMMETRIC_SIZE",
                                      SH_MAX_EXTENTS - 1));
    /* An extent has the kernel's huge pages only if it starts on one. */
    size_t page = heap->huge_page;
    if (heap->own->size < page && needed > page)
        return grow_to(heap, call, page) && sh_growth_reach(heap, call, needed);
    size_t least = sh_round_up(needed, SH_HUGE_PAGE);
    size_t step = sh_max(sh_round_up(heap->own->size / 2, SH_HUGE_PAGE), SMALLEST_STEP);
    size_t ample = sh_max(heap->own->size + step, least);
    ample = heap->own->size < page ? sh_min(ample, page) : sh_round_up(ample, page);
    ample = sh_min(ample, heap->limit);
    return (ample > least && grow_to(heap, call, ample)) || grow_to(heap, call, least);
}
