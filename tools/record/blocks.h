/* The blocks of the symmetric heap, and the freed ones until their space is used again. */
#ifndef SH_TOOLS_RECORD_BLOCKS_H
#define SH_TOOLS_RECORD_BLOCKS_H

#include "base/cpu.h"
#include "tools/record/stacks.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sh_block {
    uintptr_t start;
    size_t bytes; /* as asked for */
    const struct sh_stack *allocation;
    const void *freed_at; /* NULL while it lives */
};

/* Changes whenever a block ends, which outdates what threads remember. */
extern SH_HIDDEN _Atomic uint64_t sh_blocks_generation;

void sh_blocks_add(const void *start, size_t bytes, const struct sh_stack *allocation);
/* Returns the size that the block had. */
size_t sh_blocks_free(const void *start, const void *caller);
void sh_blocks_clear(void);

/* Copies out the block that holds `address`. */
bool sh_blocks_find(uintptr_t address, struct sh_block *block);

/* The most bytes that were ever in live blocks at once. */
size_t sh_blocks_peak(void);

#endif
