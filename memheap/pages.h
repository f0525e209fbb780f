/* The memory under a heap's blocks, tracked in chunks of one huge page: secured when first handed
 * out, and given back when enough lies idle. All local. */
#ifndef SH_MEMHEAP_PAGES_H
#define SH_MEMHEAP_PAGES_H

#include "base/diag.h"
#include "memheap/allocator.h"
#include "memheap/space.h"

struct sh_pages {
    enum sh_segment segment;
    struct sh_chunk *chunks;
    size_t count; /* up to the last that was ever used */
    size_t idle_bytes;

    /* The rest, and spare chunks, are under sh_density_lock. */
    size_t spare_bytes, spare_limit;
    uint64_t trimmed_ns; /* 0 once memory has been taken again */
    uint64_t aged_ns;
    bool is_looping; /* the last memory given back was wanted again at once */
};

/* `spare_limit` bounds what is kept for a loop that allocates and frees large blocks. */
void sh_pages_start(struct sh_pages *pages, enum sh_segment segment, size_t limit,
                    size_t spare_limit);
void sh_pages_stop(struct sh_pages *pages);

/* Makes the block safe to touch. Keeps its contents unless `zeroed`. */
bool sh_pages_occupy(struct sh_pages *pages, struct sh_range block, bool zeroed,
                     struct sh_error *error);

/* Copies occupied bytes to an occupied place that is lower or apart. */
void sh_pages_move(struct sh_pages *pages, size_t to, struct sh_range from);

/* For a range that was occupied, in whole or part, once `allocator` no longer lists it. */
void sh_pages_vacate(struct sh_pages *pages, const struct sh_allocator *allocator,
                     struct sh_range block);

/* Gives back all chunks that no block uses. */
void sh_pages_trim(struct sh_pages *pages);

/* Gives back what a loop that has ended left. Another thread calls this a few times a second. */
void sh_pages_age(struct sh_pages *pages);

#endif
