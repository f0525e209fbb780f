/* The memory under a heap's blocks, tracked in chunks of one huge page: secured when first
 * handed out, made huge under large blocks, and given back when enough lies idle. All local. */
#ifndef SH_MEMHEAP_PAGES_H
#define SH_MEMHEAP_PAGES_H

#include "base/diag.h"
#include "memheap/allocator.h"
#include "memheap/space.h"

struct sh_pages {
    enum sh_segment segment;
    unsigned char *chunks; /* the flags of each */
    size_t idle_bytes;
};

void sh_pages_start(struct sh_pages *pages, enum sh_segment segment, size_t limit);
void sh_pages_stop(struct sh_pages *pages);

/* Makes the block safe to touch. Keeps its contents unless `zeroed`. */
bool sh_pages_occupy(struct sh_pages *pages, struct sh_range block, bool zeroed,
                     struct sh_error *error);

/* Commits an occupied block as huge pages, as far as the system has them. */
void sh_pages_make_huge(struct sh_pages *pages, struct sh_range block);

/* For a range that was occupied, in whole or part, once `allocator` no longer lists it. */
void sh_pages_vacate(struct sh_pages *pages, const struct sh_allocator *allocator,
                     struct sh_range block);

/* Gives back all idle chunks now. */
void sh_pages_trim(struct sh_pages *pages);

#endif
