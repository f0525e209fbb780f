/* An AVL tree of the live blocks by offset. Free space is whatever lies between them, so nothing
 * is ever split or merged; each subtree knows its widest gap, which steers the search. */
#include "memheap/allocator.h"

#include "base/diag.h"

#include <stdint.h>
#include <stdlib.h>

enum { LOW, HIGH };

struct sh_allocator_node {
    struct sh_range range;
    struct sh_allocator_node *child[2];
    struct sh_range span; /* from the subtree's first block to its last */
    size_t widest_gap;    /* within the span */
    int height;
};

static int height(const struct sh_allocator_node *tree)
{
    return tree ? tree->height : 0;
}

static struct sh_allocator_node *summarize(struct sh_allocator_node *tree)
{
    const struct sh_allocator_node *low = tree->child[LOW], *high = tree->child[HIGH];
    tree->span = tree->range;
    tree->widest_gap = 0;
    if (low) {
        tree->span.start = low->span.start;
        tree->widest_gap = sh_max(low->widest_gap, tree->range.start - low->span.end);
    }
    if (high) {
        tree->span.end = high->span.end;
        tree->widest_gap =
            sh_max(tree->widest_gap, sh_max(high->widest_gap, high->span.start - tree->range.end));
    }
    tree->height = 1 + (height(low) > height(high) ? height(low) : height(high));
    return tree;
}

static struct sh_allocator_node *raise_child(struct sh_allocator_node *tree, int side)
{
    struct sh_allocator_node *child = tree->child[side];
    tree->child[side] = child->child[!side];
    child->child[!side] = summarize(tree);
    return summarize(child);
}

static struct sh_allocator_node *balance(struct sh_allocator_node *tree)
{
    int lean = height(tree->child[HIGH]) - height(tree->child[LOW]);
    if (abs(lean) < 2)
        return summarize(tree);
    int side = lean > 0 ? HIGH : LOW;
    struct sh_allocator_node *child = tree->child[side];
    if (height(child->child[!side]) > height(child->child[side]))
        tree->child[side] = raise_child(child, !side);
    return raise_child(tree, side);
}

static struct sh_allocator_node *insert(struct sh_allocator_node *tree,
                                        struct sh_allocator_node *block)
{
    if (!tree)
        return summarize(block);
    int side = block->range.start > tree->range.start ? HIGH : LOW;
    tree->child[side] = insert(tree->child[side], block);
    return balance(tree);
}

static struct sh_allocator_node *erase(struct sh_allocator_node *tree, size_t start)
{
    if (start != tree->range.start) {
        int side = start > tree->range.start ? HIGH : LOW;
        tree->child[side] = erase(tree->child[side], start);
        return balance(tree);
    }
    if (!tree->child[HIGH]) {
        struct sh_allocator_node *low = tree->child[LOW];
        free(tree);
        return low;
    }
    const struct sh_allocator_node *next = tree->child[HIGH];
    while (next->child[LOW])
        next = next->child[LOW];
    tree->range = next->range;
    tree->child[HIGH] = erase(tree->child[HIGH], tree->range.start);
    return balance(tree);
}

struct search {
    size_t size, alignment, origin;
    size_t width; /* narrower gaps are passed over */
    size_t found;
};

static size_t align(const struct search *search, size_t offset)
{
    return sh_round_up(search->origin + offset, search->alignment) - search->origin;
}

/* `room` reaches from the block before the subtree to the block after it. */
static bool first_fit(const struct sh_allocator_node *tree, struct sh_range room,
                      struct search *search)
{
    if (!tree) {
        search->found = align(search, room.start);
        return sh_range_size(room) >= search->width && search->found + search->size <= room.end;
    }
    size_t widest_edge = sh_max(tree->span.start - room.start, room.end - tree->span.end);
    if (sh_max(tree->widest_gap, widest_edge) < search->width)
        return false;
    return first_fit(tree->child[LOW], (struct sh_range){room.start, tree->range.start}, search) ||
           first_fit(tree->child[HIGH], (struct sh_range){tree->range.end, room.end}, search);
}

static void enter_newest(struct sh_allocator *allocator)
{
    if (!sh_range_size(allocator->newest))
        return;
    struct sh_allocator_node *entry = sh_alloc(1, sizeof *entry);
    entry->range = allocator->newest;
    allocator->root = insert(allocator->root, entry);
    allocator->newest = (struct sh_range){0};
}

struct sh_range sh_allocator_find(struct sh_allocator *allocator, size_t size, size_t alignment,
                                  size_t origin, size_t capacity)
{
    enter_newest(allocator);
    size = sh_round_up(size, SH_BLOCK_GRAIN);
    struct sh_range all = {0, capacity};
    /* A gap this wide fits whatever its alignment, so the search never turns back. Trying each
     * narrower gap can take linear time, and is the last resort of a full heap. */
    struct search search = {size, alignment, origin, .width = size + alignment - SH_BLOCK_GRAIN};
    const struct sh_allocator_node *root = allocator->root;
    if (root && sh_max(root->widest_gap, root->span.start) < size) {
        search.found = align(&search, root->span.end);
    } else if (!first_fit(root, all, &search)) {
        search.width = size;
        if (!first_fit(root, all, &search))
            search.found = align(&search, root ? root->span.end : 0);
    }
    return (struct sh_range){search.found, search.found + size};
}

void sh_allocator_add(struct sh_allocator *allocator, struct sh_range block)
{
    enter_newest(allocator);
    allocator->newest = block;
    allocator->used += sh_range_size(block);
}

void sh_allocator_remove(struct sh_allocator *allocator, struct sh_range block)
{
    if (block.end == allocator->newest.end)
        allocator->newest = (struct sh_range){0};
    else
        allocator->root = erase(allocator->root, block.start);
    allocator->used -= sh_range_size(block);
}

/* Whether the block holds the offset. If not, it bounds the gap around it. */
static bool narrow(struct sh_range *around, struct sh_range block, size_t offset)
{
    if (offset < block.start) {
        around->end = sh_min(around->end, block.start);
        return false;
    }
    if (offset >= block.end) {
        around->start = sh_max(around->start, block.end);
        return false;
    }
    *around = block;
    return true;
}

bool sh_allocator_look_up(const struct sh_allocator *allocator, size_t offset,
                          struct sh_range *around)
{
    *around = (struct sh_range){0, SIZE_MAX};
    if (narrow(around, allocator->newest, offset))
        return true;
    for (const struct sh_allocator_node *tree = allocator->root; tree;) {
        if (narrow(around, tree->range, offset))
            return true;
        tree = tree->child[offset < tree->range.start ? LOW : HIGH];
    }
    return false;
}

static void free_tree(struct sh_allocator_node *tree)
{
    if (!tree)
        return;
    free_tree(tree->child[LOW]);
    free_tree(tree->child[HIGH]);
    free(tree);
}

void sh_allocator_clear(struct sh_allocator *allocator)
{
    free_tree(allocator->root);
    *allocator = (struct sh_allocator){0};
}
