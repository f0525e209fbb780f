#include "transports/engine/piece.h"

#include "memheap/extents.h"
#include "transports/engine/state.h"

#include <search.h>
#include <stdlib.h>

/* Pieces double from the start of a segment, so that a small program pins little. */
enum { SMALLEST_PIECE = 2 << 20, LARGEST_PIECE = 32 << 20 };

static struct sh_range extent_around(struct sh_place place)
{
    for (size_t index = 0, count = sh_extent_count(place.segment); index < count; index++) {
        struct sh_extent extent = sh_extent_at(place.segment, index);
        if (place.offset - extent.offset < extent.size)
            return (struct sh_range){extent.offset, extent.offset + extent.size};
    }
    return (struct sh_range){0};
}

struct sh_piece sh_piece_at(struct sh_place place)
{
    struct sh_range extent = extent_around(place);
    if (!sh_network.traits.pins) /* registering then costs nothing */
        return (struct sh_piece){place.segment, extent};
    size_t size = SMALLEST_PIECE;
    while (size < LARGEST_PIECE && 2 * size <= place.offset)
        size *= 2;
    size_t start = sh_round_down(place.offset, size);
    return (struct sh_piece){place.segment,
                             sh_range_overlap(extent, (struct sh_range){start, start + size})};
}

/* Pieces that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const struct sh_piece *a = left, *b = right;
    if (a->segment != b->segment)
        return a->segment < b->segment ? -1 : 1;
    return sh_range_compare(a->offsets, b->offsets);
}

void *sh_piece_find(void *const *table, struct sh_place place)
{
    void **found =
        tfind(&(struct sh_piece){place.segment, {place.offset, place.offset + 1}}, table, compare);
    return found ? *found : NULL;
}

void *sh_piece_add(void **table, struct sh_piece piece, size_t entry_size)
{
    struct sh_piece *entry = sh_alloc(1, entry_size);
    *entry = piece;
    if (!tsearch(entry, table, compare))
        sh_die(NULL, "out of memory for a key; raise ulimit -v");
    return entry;
}

void sh_piece_table_free(void *table)
{
    tdestroy(table, free);
}
