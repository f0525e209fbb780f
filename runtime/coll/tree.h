/* Steps: short collectives that pass through mailboxes, up each tree of a forest, across its roots
 * and down again. Every member takes every step, and none finishes one before all have started it.
 * So a sender is never two steps ahead, and two mailboxes for each link are enough. */
#ifndef SH_RUNTIME_COLL_TREE_H
#define SH_RUNTIME_COLL_TREE_H

#include "runtime/coll/comm.h"
#include "runtime/coll/kernels.h"

/* Fills in the layout's tree from its groups. */
void sh_tree_build(struct sh_layout *layout, struct sh_scratch *scratch);
/* Empties this PE's mailboxes. */
void sh_tree_clear(const struct sh_tree *tree);

/* What a member stored before the step is visible to all after it. */
void sh_tree_sync(struct sh_comm *comm);

/* In the following, `bytes` is at most SH_MAILBOX_BYTES and `result` may be `value`. */

/* Folds all members' values, in an order that depends on the layout alone. */
void sh_tree_combine(struct sh_comm *comm, void *result, const void *value, size_t bytes,
                     sh_kernel *kernel);

/* Folds the values of the members before this one, and its own if `inclusive`. None gives zeros. */
void sh_tree_scan(struct sh_comm *comm, void *result, const void *value, size_t bytes,
                  sh_kernel *kernel, bool inclusive);

/* Leaves in `buffer` what each member put there, given that the others have zeros in its place. */
SH_INLINE void sh_tree_merge(struct sh_comm *comm, void *buffer, size_t bytes)
{
    sh_tree_combine(comm, buffer, buffer, bytes, SH_KERNEL(or, uint8_t));
}

uint64_t sh_tree_max(struct sh_comm *comm, uint64_t word);

/* Local work for the time in which a step's messages travel. */
struct sh_errand {
    void (*run)(const void *argument);
    const void *argument;
};
#define SH_NO_ERRAND ((struct sh_errand){0})

/* Whether the members cannot find each other's sources: one is not symmetric, as on a stack, or
 * they are not all the same object. */
bool sh_tree_any_private(struct sh_comm *comm, const void *source, size_t bytes,
                         struct sh_errand errand);

#endif
