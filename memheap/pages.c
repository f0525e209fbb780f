#include "memheap/pages.h"

#include "memheap/backing.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK SH_HUGE_PAGE

/* Less than this is kept, so that a loop of malloc and free does not pay for fresh pages. */
#define IDLE_LIMIT (32 * SH_MIB)

/* Each refused huge page may have cost the kernel a long search. */
#define MOST_REFUSALS 4

/* A chunk with no flag is fresh: it reads as zero and has no memory yet. */
enum {
    SECURED = 1,
    IDLE = 2, /* secured, and under no block */
    HUGE = 4
};

static struct sh_range chunk_range(size_t chunk)
{
    return (struct sh_range){chunk * CHUNK, (chunk + 1) * CHUNK};
}

static void end_idleness(struct sh_pages *pages, size_t chunk)
{
    if (pages->chunks[chunk] & IDLE) {
        pages->chunks[chunk] &= ~IDLE;
        pages->idle_bytes -= CHUNK;
    }
}

void sh_pages_start(struct sh_pages *pages, enum sh_segment segment, size_t limit)
{
    *pages = (struct sh_pages){.segment = segment, .chunks = sh_alloc(limit / CHUNK, 1)};
}

void sh_pages_stop(struct sh_pages *pages)
{
    free(pages->chunks);
    pages->chunks = NULL;
}

bool sh_pages_occupy(struct sh_pages *pages, struct sh_range block, bool zeroed,
                     struct sh_error *error)
{
    for (size_t chunk = block.start / CHUNK; chunk * CHUNK < block.end; chunk++) {
        end_idleness(pages, chunk);
        if (!pages->chunks[chunk]) {
            if (!sh_backing_secure(pages->segment, chunk_range(chunk), error))
                return false;
            pages->chunks[chunk] = SECURED;
        } else if (zeroed) {
            struct sh_range part = sh_range_overlap(block, chunk_range(chunk));
            memset(sh_space.own[pages->segment].base + part.start, 0, sh_range_size(part));
        }
    }
    return true;
}

/* A chunk at a time, so that the network is never kept long from pinning. From the end, because
 * the older extents are the likelier to be pinned. */
void sh_pages_make_huge(struct sh_pages *pages, struct sh_range block)
{
    int refusals = 0;
    size_t chunk = sh_round_up(block.end, CHUNK) / CHUNK;
    while (chunk-- > block.start / CHUNK && refusals < MOST_REFUSALS) {
        if (pages->chunks[chunk] & HUGE || sh_backing_make_huge(pages->segment, chunk_range(chunk)))
            pages->chunks[chunk] |= HUGE;
        else
            refusals++;
    }
}

void sh_pages_vacate(struct sh_pages *pages, const struct sh_allocator *allocator,
                     struct sh_range block)
{
    for (size_t chunk = block.start / CHUNK; chunk * CHUNK < block.end; chunk++) {
        struct sh_range range = chunk_range(chunk), gap;
        if ((pages->chunks[chunk] & (SECURED | IDLE)) == SECURED &&
            !sh_allocator_look_up(allocator, range.start, &gap) && gap.end >= range.end) {
            pages->chunks[chunk] |= IDLE;
            pages->idle_bytes += CHUNK;
        }
    }
    if (pages->idle_bytes >= IDLE_LIMIT)
        sh_pages_trim(pages);
}

void sh_pages_trim(struct sh_pages *pages)
{
    for (size_t chunk = 0; pages->idle_bytes; chunk++) {
        if (!(pages->chunks[chunk] & IDLE))
            continue;
        end_idleness(pages, chunk);
        if (sh_backing_release(pages->segment, chunk_range(chunk)))
            pages->chunks[chunk] = 0;
    }
}
