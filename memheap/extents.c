#include "memheap/backing.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

static struct extent_list {
    atomic_size_t committed;
    bool has_staged;
    void *pinned; /* ranges of offsets, for tsearch */
    struct sh_backing backings[SH_MAX_EXTENTS];
} lists[SH_SEGMENT_COUNT];

/* Guards staging and the pinned ranges. It is held while pages are released or replaced, so that a
 * device registers either before, and stops that, or after, and sees the new pages. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

size_t sh_extent_count(enum sh_segment segment)
{
    /* Pairs with the commit: whoever counts an extent can read its bounds. */
    return atomic_load_explicit(&lists[segment].committed, memory_order_acquire);
}

struct sh_backing *sh_backing_at(enum sh_segment segment, size_t index)
{
    return &lists[segment].backings[index];
}

struct sh_extent sh_extent_at(enum sh_segment segment, size_t index)
{
    return sh_backing_at(segment, index)->extent;
}

void sh_extents_keep_inheritable(void)
{
    for (size_t i = 0; i < sh_image()->data_count; i++) {
        struct sh_range pages = sh_image()->data[i].pages;
        madvise((void *)pages.start, sh_range_size(pages), MADV_DOFORK);
    }
}

const char *sh_extents_device(void)
{
    return sh_settings.backend == SH_BACKEND_VERBS ? sh_shm_device() : NULL;
}

struct sh_backing *sh_backing_stage(enum sh_segment segment, const struct sh_backing *backing)
{
    pthread_mutex_lock(&lock);
    struct sh_backing *staged = sh_backing_at(segment, sh_extent_count(segment));
    *staged = *backing;
    lists[segment].has_staged = true;
    pthread_mutex_unlock(&lock);
    return staged;
}

static void settle(enum sh_segment segment, size_t count)
{
    pthread_mutex_lock(&lock);
    lists[segment].has_staged = false;
    atomic_store_explicit(&lists[segment].committed, count, memory_order_release);
    pthread_mutex_unlock(&lock);
}

void sh_backing_commit(enum sh_segment segment)
{
    size_t index = sh_extent_count(segment);
    struct sh_extent extent = sh_extent_at(segment, index);
    settle(segment, index + 1);
    /* After the count, so that every offset below the size has its extent. */
    atomic_store_explicit(&sh_space.own[segment].size, extent.offset + extent.size,
                          memory_order_release);
}

void sh_backing_withdraw(enum sh_segment segment)
{
    settle(segment, sh_extent_count(segment));
}

void sh_backing_clear(enum sh_segment segment)
{
    sh_space.own[segment].size = 0;
    sh_space.own[segment].base = NULL;
    tdestroy(lists[segment].pinned, free);
    lists[segment].pinned = NULL;
    settle(segment, 0);
}

void sh_backing_lend(enum sh_segment segment, size_t index,
                     void (*use)(int context, const struct sh_backing *backing), int context)
{
    pthread_mutex_lock(&lock);
    if (index < sh_extent_count(segment) + lists[segment].has_staged)
        use(context, sh_backing_at(segment, index));
    pthread_mutex_unlock(&lock);
}

struct part {
    struct sh_shm *shm;
    size_t offset, size;
};

static struct sh_backing *backing_of(enum sh_segment segment, size_t offset)
{
    struct sh_backing *backing = sh_backing_at(segment, 0);
    while (offset >= backing->extent.offset + backing->extent.size)
        backing++;
    return backing;
}

struct sh_range sh_backing_first_part(enum sh_segment segment, struct sh_range range)
{
    struct sh_extent extent = backing_of(segment, range.start)->extent;
    return (struct sh_range){range.start, sh_min(range.end, extent.offset + extent.size)};
}

static struct part part_of(enum sh_segment segment, struct sh_range range)
{
    struct sh_backing *backing = backing_of(segment, range.start);
    return (struct part){&backing->shm, backing->lead + range.start - backing->extent.offset,
                         sh_range_size(range)};
}

static struct part lock_part(enum sh_segment segment, struct sh_range range)
{
    pthread_mutex_lock(&lock);
    return part_of(segment, range);
}

static bool unlock_with(bool result)
{
    pthread_mutex_unlock(&lock);
    return result;
}

static int compare_ranges(const void *a, const void *b)
{
    return sh_range_compare(*(const struct sh_range *)a, *(const struct sh_range *)b);
}

/* One that overlaps the range, or NULL. The caller holds the lock. */
static const struct sh_range *find_pinned(enum sh_segment segment, struct sh_range range)
{
    void **found = tfind(&range, &lists[segment].pinned, compare_ranges);
    return found ? *found : NULL;
}

/* Making a range huge replaces all of the kernel's huge pages that it touches, which may be larger
 * than a chunk. The caller holds the lock. */
static bool shares_page_with_pinned(enum sh_segment segment, struct sh_range range)
{
    size_t page = sh_transparent_page_size();
    return find_pinned(segment, page > SH_HUGE_PAGE ? sh_range_outward(range, page) : range);
}

void sh_backing_pin(enum sh_segment segment, struct sh_range offsets)
{
    struct part part = lock_part(segment, offsets);
    if (!find_pinned(segment, offsets)) {
        /* Pinning commits every page anyway, and rules out making them huge later. */
        if (part.shm->key.size && sh_settings.huge_pages != SH_HUGE_PAGES_OFF &&
            !shares_page_with_pinned(segment, offsets))
            sh_shm_make_huge(part.shm, part.offset, part.size);
        struct sh_range *pinned = sh_alloc(1, sizeof *pinned);
        *pinned = offsets;
        if (!tsearch(pinned, &lists[segment].pinned, compare_ranges))
            sh_die(NULL, "out of memory for a registration; raise ulimit -v");
    }
    pthread_mutex_unlock(&lock);
}

struct sh_range sh_backing_first_alike(enum sh_segment segment, struct sh_range range)
{
    range = sh_backing_first_part(segment, range);
    pthread_mutex_lock(&lock);
    const struct sh_range *pinned;
    while ((pinned = find_pinned(segment, range)) && pinned->start > range.start)
        range.end = pinned->start;
    if (pinned)
        range.end = sh_min(range.end, pinned->end);
    pthread_mutex_unlock(&lock);
    return range;
}

bool sh_backing_secure(enum sh_segment segment, struct sh_range range, struct sh_error *error)
{
    struct part part = part_of(segment, range);
    return sh_shm_secure(part.shm, part.offset, part.size, error);
}

bool sh_backing_release(enum sh_segment segment, struct sh_range range)
{
    struct part part = lock_part(segment, range);
    return unlock_with(!find_pinned(segment, range) &&
                       sh_shm_release(part.shm, part.offset, part.size));
}

bool sh_backing_make_huge(enum sh_segment segment, struct sh_range range)
{
    struct part part = lock_part(segment, range);
    return unlock_with(!shares_page_with_pinned(segment, range) &&
                       sh_shm_make_huge(part.shm, part.offset, part.size));
}

bool sh_backing_can_run_out(enum sh_segment segment, struct sh_range range)
{
    return sh_shm_can_run_out(part_of(segment, range).shm);
}

bool sh_backing_may_become_huge(enum sh_segment segment, struct sh_range range)
{
    struct part part = lock_part(segment, range);
    return unlock_with(!shares_page_with_pinned(segment, range) &&
                       sh_shm_may_become_huge(part.shm));
}

size_t sh_backing_resident(enum sh_segment segment, struct sh_range range)
{
    struct part part = part_of(segment, range);
    return sh_shm_resident(part.shm, part.offset, part.size);
}

size_t sh_extent_resident(enum sh_segment segment, struct sh_range offsets)
{
    struct part part = part_of(segment, offsets);
    size_t resident = 0, end = part.shm->key.size ? part.offset + part.size : 0;
    for (size_t start = part.offset, next; start < end; start = next) {
        next = sh_min(sh_round_up(start + 1, SH_HUGE_PAGE), end);
        resident += sh_shm_resident(part.shm, start, next - start);
    }
    return sh_min(resident, part.size);
}

bool sh_backing_is_written(enum sh_segment segment, size_t offset)
{
    struct part part = part_of(segment, (struct sh_range){offset, offset + 1});
    return sh_shm_is_written(part.shm, part.offset);
}

struct relay {
    sh_shm_visitor *visit;
    void *context;
    size_t shift; /* from the memory's offsets to the segment's */
};

static void relay_run(void *context, struct sh_range run)
{
    const struct relay *relay = context;
    relay->visit(relay->context,
                 (struct sh_range){run.start + relay->shift, run.end + relay->shift});
}

void sh_backing_visit_touched(enum sh_segment segment, struct sh_range range, sh_shm_visitor *visit,
                              void *context)
{
    while (range.start < range.end) {
        struct part part = part_of(segment, sh_backing_first_part(segment, range));
        sh_shm_visit_touched(part.shm, (struct sh_range){part.offset, part.offset + part.size},
                             relay_run, &(struct relay){visit, context, range.start - part.offset});
        range.start += part.size;
    }
}
