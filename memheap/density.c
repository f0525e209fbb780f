#include "memheap/density.h"

#include "memheap/backing.h"
#include "memheap/regions.h"

#include <pthread.h>
#include <stdlib.h>

#define CHUNK SH_HUGE_PAGE

/* A chunk that the kernel keeps refusing is probably pinned. */
enum { MOST_REFUSALS = 16 };

struct sh_region sh_regions[SH_SEGMENT_COUNT];
atomic_bool sh_regions_have_news;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int waiters; /* a mutex is not fair, so a look ends early for them */

bool sh_density_try_lock(void)
{
    return pthread_mutex_trylock(&lock) == 0;
}

void sh_density_lock(void)
{
    if (sh_density_try_lock())
        return;
    atomic_fetch_add(&waiters, 1);
    pthread_mutex_lock(&lock);
    atomic_fetch_sub(&waiters, 1);
}

void sh_density_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void sh_density_reset_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

void sh_density_start(enum sh_segment segment, size_t limit)
{
    size_t lead = (uintptr_t)sh_space.own[segment].base % CHUNK;
    struct sh_watched *chunks = sh_alloc((lead + limit) / CHUNK + 1, sizeof *chunks);
    sh_density_lock();
    sh_regions[segment] = (struct sh_region){.segment = segment, .chunks = chunks, .lead = lead};
    sh_density_unlock();
}

void sh_density_stop(enum sh_segment segment)
{
    sh_density_lock();
    struct sh_watched *chunks = sh_regions[segment].chunks;
    sh_regions[segment] = (struct sh_region){0};
    sh_density_unlock();
    free(chunks);
}

/* The indices of the chunks that the range touches, of those ever watched. */
static struct sh_range indices_of(const struct sh_region *region, struct sh_range range)
{
    size_t end = (region->lead + range.end + CHUNK - 1) / CHUNK;
    return (struct sh_range){(region->lead + range.start) / CHUNK, sh_min(end, region->count)};
}

static struct sh_watched *chunk_at(const struct sh_region *region, size_t offset)
{
    size_t index = (region->lead + offset) / CHUNK;
    return index < region->count ? &region->chunks[index] : NULL;
}

void sh_density_watch(enum sh_segment segment, struct sh_range object)
{
    struct sh_region *region = &sh_regions[segment];
    if (!region->chunks)
        return;
    region->count = sh_max(region->count, (region->lead + object.end + CHUNK - 1) / CHUNK);
    struct sh_range indices = indices_of(region, object);
    bool is_large = sh_range_size(object) >= CHUNK, has_fresh = false;
    for (size_t i = indices.start; i < indices.end; i++) {
        struct sh_watched *chunk = &region->chunks[i];
        if (chunk->state == SH_UNWATCHED &&
            sh_backing_may_become_huge(segment, sh_region_offsets(region, i))) {
            chunk->state = SH_SPARSE;
            has_fresh = true;
        }
        struct sh_range offsets = sh_region_offsets(region, i);
        chunk->opens |= is_large && offsets.start < object.start + CHUNK;
        chunk->continues = offsets.start > object.start && offsets.end <= object.end;
    }
    if (is_large && has_fresh)
        atomic_store(&sh_regions_have_news, true);
}

void sh_density_dissolve(enum sh_segment segment, struct sh_range range)
{
    struct sh_region *region = &sh_regions[segment];
    struct sh_range indices = indices_of(region, range);
    for (size_t i = indices.start; i < indices.end; i++) {
        struct sh_watched *chunk = &region->chunks[i];
        chunk->opens = chunk->continues = chunk->is_guess = false;
        if (chunk->state == SH_AHEAD)
            chunk->state = SH_SPARSE;
    }
}

void sh_density_forget(enum sh_segment segment, struct sh_range chunks)
{
    struct sh_region *region = &sh_regions[segment];
    struct sh_range indices = indices_of(region, chunks);
    for (size_t i = indices.start; i < indices.end; i++)
        region->chunks[i] = (struct sh_watched){0};
}

bool sh_density_is_dense(enum sh_segment segment, size_t offset)
{
    const struct sh_watched *chunk = chunk_at(&sh_regions[segment], offset);
    return chunk && sh_counts_as_dense(chunk);
}

/* A page in use at that moment, or pinned, or a lack of huge pages, all make the kernel refuse. */
bool sh_region_make_huge(struct sh_region *region, size_t index)
{
    struct sh_watched *chunk = &region->chunks[index];
    if (sh_backing_make_huge(region->segment, sh_region_offsets(region, index)))
        chunk->state = SH_HUGE;
    else if (++chunk->refusals == MOST_REFUSALS)
        chunk->state = SH_REFUSED;
    return chunk->state == SH_HUGE;
}

void sh_density_promote(enum sh_segment segment, size_t offset)
{
    struct sh_region *region = &sh_regions[segment];
    struct sh_watched *chunk = chunk_at(region, offset);
    if (chunk && chunk->state >= SH_SPARSE && chunk->state <= SH_DENSE &&
        sh_chunks_turn_huge_alone())
        sh_region_make_huge(region, (size_t)(chunk - region->chunks));
}

/* Here for the lock: pinning makes pages huge, which before Linux 6.4 hides them meanwhile from a
 * calloc, realloc or fork that asks which are touched. */
void sh_extent_pin(enum sh_segment segment, struct sh_range offsets)
{
    sh_density_lock();
    sh_backing_pin(segment, offsets);
    sh_density_unlock();
}

bool sh_regions_are_wanted(void)
{
    return atomic_load(&waiters) > 0;
}
