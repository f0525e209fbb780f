/* What is known of each chunk's density. Private to density.c and survey.c, and read and written
 * under sh_density_lock. */
#ifndef SH_MEMHEAP_REGIONS_H
#define SH_MEMHEAP_REGIONS_H

#include "base/range.h"
#include "memheap/space.h"
#include "sshmem/sshmem.h"

enum sh_density {
    SH_UNWATCHED,
    SH_SPARSE,
    SH_AHEAD, /* to be made huge on a guess */
    SH_DENSE, /* to be made huge */
    SH_HUGE,
    SH_REFUSED /* dense, and staying on small pages */
};

struct sh_watched {
    unsigned char state : 3;
    unsigned char opens : 1;     /* a large object starts here, or just before */
    unsigned char continues : 1; /* wholly within an object that began earlier */
    unsigned char is_guess : 1;  /* not yet seen to be filled */
    unsigned char refusals;
};

/* One segment. */
struct sh_region {
    enum sh_segment segment;
    struct sh_watched *chunks;
    size_t lead;         /* of the first chunk, before the segment's start */
    size_t count;        /* up to the last that was ever watched */
    size_t cursor;       /* where sampling goes on */
    size_t sampled_page; /* within each chunk; another at each round */
};

extern struct sh_region sh_regions[SH_SEGMENT_COUNT];

/* Set when a large object gets fresh chunks. Needs no lock. */
extern atomic_bool sh_regions_have_news;

/* Whether a thread waits for the lock. */
bool sh_regions_are_wanted(void);

/* Returns whether the kernel agreed. */
bool sh_region_make_huge(struct sh_region *region, size_t index);

static inline struct sh_range sh_region_offsets(const struct sh_region *region, size_t index)
{
    size_t start = index * SH_HUGE_PAGE - region->lead;
    return (struct sh_range){start, start + SH_HUGE_PAGE};
}

static inline bool sh_counts_as_dense(const struct sh_watched *chunk)
{
    return chunk->state >= SH_AHEAD;
}

/* If not, a chunk that has yet to be filled cannot be made huge. */
static inline bool sh_chunks_turn_huge_alone(void)
{
    return sh_transparent_page_size() == SH_HUGE_PAGE;
}

#endif
