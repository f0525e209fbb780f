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

static unsigned char *chunks;
static size_t idle_bytes;

static struct sh_range chunk_range(size_t chunk)
{
    return (struct sh_range){chunk * CHUNK, (chunk + 1) * CHUNK};
}

static void end_idleness(size_t chunk)
{
    if (chunks[chunk] & IDLE) {
        chunks[chunk] &= ~IDLE;
        idle_bytes -= CHUNK;
    }
}

void sh_pages_start(size_t limit)
{
    chunks = sh_alloc(limit / CHUNK, sizeof *chunks);
    idle_bytes = 0;
}

void sh_pages_stop(void)
{
    free(chunks);
    chunks = NULL;
}

bool sh_pages_occupy(struct sh_range block, bool zeroed, struct sh_error *error)
{
    for (size_t chunk = block.start / CHUNK; chunk * CHUNK < block.end; chunk++) {
        end_idleness(chunk);
        if (!chunks[chunk]) {
            if (!sh_backing_secure(SH_SEGMENT_HEAP, chunk_range(chunk), error))
                return false;
            chunks[chunk] = SECURED;
        } else if (zeroed) {
            struct sh_range part = sh_range_overlap(block, chunk_range(chunk));
            memset(sh_space.own[SH_SEGMENT_HEAP].base + part.start, 0, sh_range_size(part));
        }
    }
    return true;
}

/* A chunk at a time, so that the network is never kept long from pinning. From the end, because
 * the older extents are the likelier to be pinned. */
void sh_pages_make_huge(struct sh_range block)
{
    int refusals = 0;
    size_t chunk = sh_round_up(block.end, CHUNK) / CHUNK;
    while (chunk-- > block.start / CHUNK && refusals < MOST_REFUSALS) {
        if (chunks[chunk] & HUGE || sh_backing_make_huge(SH_SEGMENT_HEAP, chunk_range(chunk)))
            chunks[chunk] |= HUGE;
        else
            refusals++;
    }
}

void sh_pages_vacate(const struct sh_allocator *books, struct sh_range block)
{
    for (size_t chunk = block.start / CHUNK; chunk * CHUNK < block.end; chunk++) {
        struct sh_range range = chunk_range(chunk), gap;
        if ((chunks[chunk] & (SECURED | IDLE)) == SECURED &&
            !sh_allocator_look_up(books, range.start, &gap) && gap.end >= range.end) {
            chunks[chunk] |= IDLE;
            idle_bytes += CHUNK;
        }
    }
    if (idle_bytes >= IDLE_LIMIT)
        sh_pages_trim();
}

void sh_pages_trim(void)
{
    for (size_t chunk = 0; idle_bytes; chunk++) {
        if (!(chunks[chunk] & IDLE))
            continue;
        end_idleness(chunk);
        if (sh_backing_release(SH_SEGMENT_HEAP, chunk_range(chunk)))
            chunks[chunk] = 0;
    }
}
