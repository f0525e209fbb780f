/* Making the pages of an extent huge. Ranges here are of addresses. */
#include "sshmem/backend.h"

#include "base/machine.h"
#include "base/range.h"

#include <errno.h>
#include <stdatomic.h>

static bool advise(struct sh_range range, int advice)
{
    return madvise((void *)range.start, sh_range_size(range), advice) == 0;
}

static bool collapse(struct sh_range range)
{
    /* The kernel passes over a huge page's worth that has no page at all. */
    for (size_t start = range.start; start < range.end; start += SH_HUGE_PAGE) {
        if (!advise((struct sh_range){start, start + sh_page_size()}, MADV_POPULATE_WRITE))
            return false;
    }
    /* EAGAIN means that a page was busy. The next pass skips what is already huge. */
    for (int pass = 0; pass < 3; pass++) {
        if (advise(range, MADV_COLLAPSE))
            return true;
        if (errno != EAGAIN)
            break;
    }
    return false;
}

static bool is_mostly_resident(const struct sh_shm *shm, size_t offset, size_t size)
{
    size_t resident = 0;
    for (size_t done = 0; done < size; done += SH_HUGE_PAGE)
        resident += sh_shm_resident(shm, offset + done, SH_HUGE_PAGE);
    return resident > size / 2;
}

/* Where the kernel's huge page is larger than ours, a range only proposes those that it touches.
 * Each needs the same alignment in the extent as in the address space. */
static bool collapse_larger_pages(const struct sh_shm *shm, struct sh_range range)
{
    size_t page = sh_transparent_page_size(), base = (uintptr_t)shm->base;
    if (base % page)
        return true;
    range = sh_range_outward(range, page);
    size_t end = sh_min(range.end, base + sh_round_down(shm->key.size, page));
    for (size_t start = range.start; start < end; start += page) {
        if (is_mostly_resident(shm, start - base, page) &&
            !collapse((struct sh_range){start, start + page}))
            return false;
    }
    return true;
}

bool sh_shm_make_huge(struct sh_shm *shm, size_t offset, size_t size)
{
    size_t start = (uintptr_t)shm->base + offset;
    struct sh_range range = sh_range_inward((struct sh_range){start, start + size}, SH_HUGE_PAGE);
    if (sh_is_pooled(shm) || sh_range_size(range) == 0)
        return true;
    if (!sh_shm_may_become_huge(shm))
        return false;
    /* The first touch then brings a huge page, and khugepaged joins what was touched before. */
    if (sh_relies_on_advice(shm))
        return advise(range, MADV_HUGEPAGE);
    if (sh_transparent_page_size() == SH_HUGE_PAGE ? collapse(range)
                                                   : collapse_larger_pages(shm, range))
        return true;
    static atomic_flag told = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&told))
        sh_debug("some memory stays on small pages for now: MADV_COLLAPSE failed: %m");
    return false;
}
