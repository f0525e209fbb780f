#include "tools/record/blocks.h"

#include "base/diag.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

_Atomic uint64_t sh_blocks_generation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static size_t live_bytes, peak_bytes;

/* The tree's blocks are disjoint, so a search finds one that overlaps the key. */
static int compare(const void *left, const void *right)
{
    const struct sh_block *a = left, *b = right;
    if (a->start + a->bytes <= b->start)
        return -1;
    return b->start + b->bytes <= a->start;
}

static struct sh_block *overlapping(uintptr_t start, size_t bytes)
{
    struct sh_block **node =
        tfind(&(struct sh_block){.start = start, .bytes = bytes}, &tree, compare);
    return node ? *node : NULL;
}

static bool insert(struct sh_block block)
{
    struct sh_block *copy = sh_alloc(1, sizeof *copy);
    *copy = block;
    if (tsearch(copy, &tree, compare))
        return true;
    free(copy);
    return false;
}

/* What lies beyond the new block stays known as freed. */
static bool forget_freed(uintptr_t start, size_t bytes)
{
    bool had_memory = true;
    for (struct sh_block *old; (old = overlapping(start, bytes)); free(old)) {
        tdelete(old, &tree, compare);
        uintptr_t end = start + bytes, old_end = old->start + old->bytes;
        if (old_end > end)
            had_memory =
                insert((struct sh_block){end, old_end - end, old->allocation, old->freed_at});
    }
    return had_memory;
}

void sh_blocks_add(const void *start, size_t bytes, const struct sh_stack *allocation)
{
    pthread_mutex_lock(&lock);
    bool had_memory = forget_freed((uintptr_t)start, bytes) &&
                      insert((struct sh_block){(uintptr_t)start, bytes, allocation, NULL});
    live_bytes += bytes;
    if (live_bytes > peak_bytes)
        peak_bytes = live_bytes;
    pthread_mutex_unlock(&lock);
    if (!had_memory)
        sh_die(NULL, "no private memory for the tools' table of blocks; raise the memory limit");
}

size_t sh_blocks_free(const void *start, const void *caller)
{
    pthread_mutex_lock(&lock);
    struct sh_block *block = overlapping((uintptr_t)start, 1);
    size_t bytes = 0;
    if (block && !block->freed_at) {
        block->freed_at = caller;
        bytes = block->bytes;
    }
    live_bytes -= bytes;
    atomic_fetch_add(&sh_blocks_generation, 1);
    pthread_mutex_unlock(&lock);
    return bytes;
}

void sh_blocks_clear(void)
{
    pthread_mutex_lock(&lock);
    tdestroy(tree, free);
    tree = NULL;
    live_bytes = 0;
    atomic_fetch_add(&sh_blocks_generation, 1);
    pthread_mutex_unlock(&lock);
}

bool sh_blocks_find(uintptr_t address, struct sh_block *block)
{
    pthread_mutex_lock(&lock);
    const struct sh_block *found = overlapping(address, 1);
    if (found)
        *block = *found;
    pthread_mutex_unlock(&lock);
    return found;
}

size_t sh_blocks_peak(void)
{
    pthread_mutex_lock(&lock);
    size_t bytes = peak_bytes;
    pthread_mutex_unlock(&lock);
    return bytes;
}
