/* A heap's allocator: which ranges of offsets are live blocks. It keeps that outside the heap, and
 * the same calls give the same answers on every PE. Each call is O(log n) in the live blocks. */
#ifndef SH_MEMHEAP_ALLOCATOR_H
#define SH_MEMHEAP_ALLOCATOR_H

#include "base/range.h"

#include <stdbool.h>

/* Every block's bounds are multiples of this, so that no two blocks share a cache line. */
#define SH_BLOCK_GRAIN ((size_t)64)

/* Zeroed, it is empty. */
struct sh_allocator {
    struct sh_allocator_node *root;
    /* Enters the tree only at the next allocation, so that a temporary block never does. */
    struct sh_range newest;
    size_t used;
};

/* Where a new block would go: the lowest gap below `capacity` that is sure to hold it, else any
 * that does, else after the last block, ending beyond `capacity`. `alignment` is a power of two
 * and at least the grain; it applies to the address, `origin` plus the offset. */
struct sh_range sh_allocator_find(struct sh_allocator *allocator, size_t size, size_t alignment,
                                  size_t origin, size_t capacity);

/* `block` lies in a gap. */
void sh_allocator_add(struct sh_allocator *allocator, struct sh_range block);

/* `block` is live. */
void sh_allocator_remove(struct sh_allocator *allocator, struct sh_range block);

/* Whether `offset` is in a live block. `around` becomes that block, or else that gap; the last gap
 * ends at SIZE_MAX. */
bool sh_allocator_look_up(const struct sh_allocator *allocator, size_t offset,
                          struct sh_range *around);

void sh_allocator_clear(struct sh_allocator *allocator);

#endif
