/* Who talks to whom in a step. Every subtree is a range of consecutive ranks with its root first,
 * so that a walk in preorder meets the ranks in order, as a scan needs. */
#include "runtime/coll/tree.h"

#include "memheap/space.h"

/* Where a receiver keeps each sender's mailboxes. A root has no parent, and where there are remote
 * children there are at most SH_NETWORK_RADIX roots. */
enum {
    FROM_PARENT = 0,
    FROM_ROOTS = 0,
    FROM_REMOTE_CHILDREN = SH_NETWORK_RADIX,
    FROM_LOCAL_CHILDREN = SH_NODE_RADIX
};
_Static_assert(FROM_REMOTE_CHILDREN + SH_NETWORK_RADIX <= FROM_LOCAL_CHILDREN &&
                   FROM_LOCAL_CHILDREN + SH_NODE_RADIX <= SH_MAILBOXES,
               "each sender has mailboxes of its own");

/* The ranks from `first` on, shared evenly among some trees. */
struct forest {
    int first;
    int size;
    int trees;
};

/* As few trees as the least depth allows. */
static struct forest forest_over(int first, int size, int radix)
{
    int64_t capacity = 1;
    while (capacity * radix < size)
        capacity = capacity * radix + 1;
    return (struct forest){first, size, (int)((size + capacity - 1) / capacity)};
}

static int root_of(struct forest forest, int tree)
{
    return forest.first + (int)((int64_t)forest.size * tree / forest.trees);
}

static int tree_holding(struct forest forest, int rank)
{
    int tree = 0;
    while (root_of(forest, tree + 1) <= rank)
        tree++;
    return tree;
}

static struct sh_link link_to(const struct sh_group *group, int rank, struct sh_scratch *scratch,
                              int inbox, int outbox)
{
    int pe = sh_pe_set_at(&group->pes, rank);
    char *control = sh_space.own[SH_SEGMENT_CONTROL].base;
    struct sh_place place = {SH_SEGMENT_CONTROL,
                             (size_t)((char *)scratch->mailboxes[outbox] - control)};
    return (struct sh_link){pe, scratch->mailboxes[inbox],
                            sh_mapped(place, sizeof scratch->mailboxes[outbox], pe), place.offset};
}

/* Links this PE to its parent, if it has one in the forest, and to its children. */
static void link_relatives(struct sh_tree *tree, const struct sh_group *group, struct forest forest,
                           int radix, int from_children, struct sh_scratch *scratch)
{
    for (int parent = -1; parent != group->rank;) {
        int index = tree_holding(forest, group->rank);
        int root = root_of(forest, index);
        if (root == group->rank && parent >= 0)
            tree->parent = link_to(group, parent, scratch, FROM_PARENT, from_children + index);
        forest = forest_over(root + 1, root_of(forest, index + 1) - root - 1, radix);
        parent = root;
    }
    for (int i = 0; i < forest.trees; i++)
        tree->children[tree->child_count++] =
            link_to(group, root_of(forest, i), scratch, from_children + i, FROM_PARENT);
}

static void link_top_level(struct sh_tree *tree, const struct sh_group *group, int radix,
                           int from_children, struct sh_scratch *scratch)
{
    struct forest forest = forest_over(0, group->pes.size, radix);
    link_relatives(tree, group, forest, radix, from_children, scratch);
    int index = tree_holding(forest, group->rank);
    if (root_of(forest, index) != group->rank)
        return;
    tree->root_count = forest.trees;
    tree->root_rank = index;
    for (int i = 0; i < forest.trees; i++)
        tree->roots[i] =
            link_to(group, root_of(forest, i), scratch, FROM_ROOTS + i, FROM_ROOTS + index);
}

void sh_tree_build(struct sh_layout *layout, struct sh_scratch *scratch)
{
    struct sh_tree *tree = &layout->tree;
    const struct sh_group *cluster = &layout->cluster;
    *tree = (struct sh_tree){0};
    if (layout->leaders.pes.size == 1) {
        link_top_level(tree, cluster, SH_NODE_RADIX, FROM_LOCAL_CHILDREN, scratch);
        return;
    }
    struct forest under_leader = {.size = cluster->pes.size, .trees = 1};
    link_relatives(tree, cluster, under_leader, SH_NODE_RADIX, FROM_LOCAL_CHILDREN, scratch);
    if (cluster->rank == 0)
        link_top_level(tree, &layout->leaders, SH_NETWORK_RADIX, FROM_REMOTE_CHILDREN, scratch);
}

static void clear_inboxes(const struct sh_link *links, int count)
{
    for (int i = 0; i < count; i++)
        for (int parity = 0; parity < 2; parity++)
            __atomic_store_n(&links[i].inbox[parity].stamp, 0, __ATOMIC_RELAXED);
}

void sh_tree_clear(const struct sh_tree *tree)
{
    clear_inboxes(&tree->parent, tree->root_count == 0);
    clear_inboxes(tree->roots, tree->root_count);
    clear_inboxes(tree->children, tree->child_count);
}
