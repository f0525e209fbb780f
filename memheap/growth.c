#include "memheap/growth.h"

#include "memheap/backing.h"
#include "memheap/budget.h"
#include "memheap/neighbours.h"
#include "memheap/numa.h"
#include "memheap/reserve.h"

#include <errno.h>
#include <inttypes.h>

/* Small, and growing by only half, because a device pins an extent whole. */
#define FIRST_SIZE (4 * SH_MIB)
#define SMALLEST_STEP (8 * SH_MIB)

#define LARGEST_HEAP ((size_t)1 << 56)
#define PROPOSALS 16

/* The first is clear of ASan's shadow; the second suits TSan and 39-bit address spaces. */
static const uintptr_t preferred_bases[] = {0x200000000000, 0x2000000000};

static struct sh_view *const heap = &sh_space.own[SH_SEGMENT_HEAP];
static size_t limit;
static bool limited_by_address_space;

static void require_equal_settings(struct sh_call *call)
{
    const struct sh_optional_size *size = &sh_settings.symmetric_size;
    const struct {
        const char *name;
        uint64_t value;
    } settings[] = {
        {"SHMEM_SYMMETRIC_SIZE", size->given ? size->bytes : UINT64_MAX},
        {"SYMHEAP_BASE", sh_settings.base},
        {"SYMHEAP_BACKEND", (uint64_t)sh_settings.backend},
        {"SYMHEAP_HUGE_PAGES", (uint64_t)sh_settings.huge_pages},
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
    sh_call_require(call, equal);
}

static void agree_on_limit(struct sh_call *call, size_t share)
{
    if (sh_settings.symmetric_size.given) {
        size_t bytes = sh_min(sh_settings.symmetric_size.bytes, LARGEST_HEAP);
        limit = sh_round_up(sh_max(bytes, 1), SH_HUGE_PAGE);
        return;
    }
    uint64_t inverted[] = {~share, ~sh_budget_addressable(call->job, share)};
    call->job->agree_max(call->routine, inverted, 2);
    limit = ~inverted[1];
    limited_by_address_space = limit < ~inverted[0];
}

static bool explain_no_room(struct sh_error *error, uintptr_t base)
{
    if (errno != EEXIST)
        return sh_fail(error,
                       "no %s of address space for the heap: %m; raise ulimit -v or set a "
                       "smaller SHMEM_SYMMETRIC_SIZE",
                       sh_size_text(limit).text);
    return sh_fail(error, "the heap's %s at %#" PRIxPTR " are taken or not allowed; %s",
                   sh_size_text(limit).text, base,
                   sh_settings.base ? "change or unset SYMHEAP_BASE"
                                    : "set SYMHEAP_BASE or a smaller SHMEM_SYMMETRIC_SIZE");
}

static bool reserve_heap(uintptr_t base, struct sh_error *error)
{
    heap->base = sh_reserve_at(base, limit) ? (char *)base : NULL;
    return heap->base || explain_no_room(error, base);
}

static bool try_base(struct sh_call *call, uintptr_t base)
{
    if (sh_call_agree(call, reserve_heap(base, &call->error)))
        return true;
    if (heap->base)
        sh_unreserve(heap->base, limit);
    return false;
}

/* Each PE's kernel names a free range. Most fill the address space downwards, so the lowest is
 * likely free on all; valgrind fills it upwards. Later rounds move further out. */
static uintptr_t propose_base(struct sh_call *call, unsigned round)
{
    char *free_here = sh_reserve(limit);
    sh_call_require(call, free_here || explain_no_room(&call->error, 0));
    sh_unreserve(free_here, limit);
    uint64_t bounds[] = {(uintptr_t)free_here, ~(uintptr_t)free_here};
    call->job->agree_max(call->routine, bounds, 2);
    size_t distance = round / 2 * sh_max(limit, 1024 * SH_MIB);
    return round % 2 ? bounds[0] + distance : ~bounds[1] - distance;
}

static void agree_on_base(struct sh_call *call)
{
    if (sh_settings.base) {
        sh_call_require(call, reserve_heap(sh_settings.base, &call->error));
        return;
    }
    for (size_t i = 0; i < sizeof preferred_bases / sizeof *preferred_bases; i++) {
        if (try_base(call, preferred_bases[i]))
            return;
    }
    for (unsigned round = 0; round < PROPOSALS; round++) {
        if (try_base(call, propose_base(call, round)))
            return;
    }
    sh_call_require(call, !call->reports);
}

static struct sh_backing *stage_extent(size_t new_size, struct sh_error *error)
{
    struct sh_backing backing = {.extent = {heap->size, new_size - heap->size}};
    char *base = heap->base + backing.extent.offset;
    if (!sh_shm_create(&backing.shm, sh_settings.backend, sh_settings.huge_pages, base,
                       backing.extent.size, error))
        return NULL;
    sh_numa_claim(base, backing.extent.size);
    return sh_backing_stage(SH_SEGMENT_HEAP, &backing);
}

/* Pinning commits the whole heap, and the kernel would answer by killing a process. */
static bool may_pin(size_t size, size_t share, struct sh_error *error)
{
    return sh_settings.backend != SH_BACKEND_VERBS || size <= share ||
           sh_fail(error,
                   "the verbs back end pins it all, and a PE's share of the memory is %s; "
                   "lower SHMEM_SYMMETRIC_SIZE",
                   sh_size_text(share).text);
}

size_t sh_growth_start(struct sh_call *call, size_t share)
{
    require_equal_settings(call);
    agree_on_limit(call, share);
    agree_on_base(call);

    size_t size = sh_settings.symmetric_size.given ? limit : sh_min(FIRST_SIZE, limit);
    bool created = may_pin(size, share, &call->error) && stage_extent(size, &call->error);
    if (created) /* before the barrier, after which other PEs may use it */
        sh_backing_commit(SH_SEGMENT_HEAP);
    else
        sh_fail(&call->error, "cannot create a heap of %s: %s", sh_size_text(size).text,
                call->error.text);
    sh_call_require(call, created);
    sh_neighbours_map(SH_SEGMENT_HEAP, limit);
    return limit;
}

void sh_growth_stop(void)
{
    sh_neighbours_unmap(SH_SEGMENT_HEAP);
    char *base = heap->base;
    size_t extents = sh_extent_count(SH_SEGMENT_HEAP);
    sh_backing_clear(SH_SEGMENT_HEAP); /* first, so that no descriptor is on loan */
    for (size_t i = 0; i < extents; i++)
        sh_shm_destroy(&sh_backing_at(SH_SEGMENT_HEAP, i)->shm);
    sh_unreserve(base, limit);
}

static bool grow_to(struct sh_call *call, size_t new_size)
{
    struct sh_backing *staged = stage_extent(new_size, &call->error);
    if (sh_call_agree(call, staged) &&
        sh_call_agree(call, sh_neighbours_extend(SH_SEGMENT_HEAP, staged->extent, &call->error))) {
        sh_backing_commit(SH_SEGMENT_HEAP);
        sh_neighbours_publish(SH_SEGMENT_HEAP);
        sh_debug("the heap grew to %s", sh_size_text(new_size).text);
        return true;
    }
    sh_neighbours_retract(SH_SEGMENT_HEAP);
    if (staged) {
        sh_backing_withdraw(SH_SEGMENT_HEAP);
        sh_shm_destroy(&staged->shm);
    }
    return false;
}

static bool explain_limit(struct sh_error *error)
{
    struct sh_size_text size = sh_size_text(limit);
    if (sh_settings.symmetric_size.given)
        return sh_fail(error,
                       "the heap is fixed at %s; raise SHMEM_SYMMETRIC_SIZE, or unset it "
                       "to let the heap grow",
                       size.text);
    if (limited_by_address_space)
        return sh_fail(error,
                       "the address space allows a heap of %s; raise ulimit -v, or set "
                       "SHMEM_SYMMETRIC_SIZE",
                       size.text);
    return sh_fail(error,
                   "a PE's share of the memory is %s; run fewer PEs per host, or set "
                   "SHMEM_SYMMETRIC_SIZE",
                   size.text);
}

bool sh_growth_reach(struct sh_call *call, size_t needed)
{
    if (needed > limit)
        return sh_call_agree(call, explain_limit(&call->error));
    if (sh_extent_count(SH_SEGMENT_HEAP) == SH_MAX_EXTENTS)
        return sh_call_agree(call, sh_fail(&call->error,
                                           "the heap has grown %d times; set "
                                           "SHMEM_SYMMETRIC_SIZE",
                                           SH_MAX_EXTENTS - 1));
    size_t least = sh_round_up(needed, SH_HUGE_PAGE);
    size_t step = sh_max(sh_round_up(heap->size / 2, SH_HUGE_PAGE), SMALLEST_STEP);
    size_t ample = sh_min(heap->size + step, limit);
    return (ample > least && grow_to(call, ample)) || grow_to(call, least);
}
