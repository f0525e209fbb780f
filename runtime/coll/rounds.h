/* Algorithms in which round r pairs each PE with those 2^r ranks away, wrapping round. They take
 * log2(size) rounds, rounded up, at any size. */
#ifndef SH_RUNTIME_COLL_ROUNDS_H
#define SH_RUNTIME_COLL_ROUNDS_H

#include "runtime/coll/kernels.h"
#include "runtime/coll/subcomm.h"

/* Takes a step (tree.h) instead if all members are there, as that needs no signals. */
void sh_dissemination_sync(struct sh_subcomm *subcomm);
/* First completes this PE's puts. */
void sh_dissemination_barrier(struct sh_subcomm *subcomm);

/* Completes every PE's `buffer`. The spans that they start with tile it in the order of rank. */
void sh_bruck_allgather(struct sh_subcomm *subcomm, void *buffer, size_t total,
                        struct sh_span mine);

/* A reduce-scatter and an allgather, in place. Each PE moves under twice `bytes`, and all get the
 * same bits. */
void sh_rabenseifner_allreduce(struct sh_subcomm *subcomm, void *buffer, size_t bytes,
                               sh_kernel *kernel);

/* From `source` at rank `origin` to `dest` at every other rank. A long message is scattered down
 * the tree and then allgathered. */
void sh_binomial_broadcast(struct sh_subcomm *subcomm, void *dest, const void *source, size_t bytes,
                           int origin);

/* Copies rank 0's `buffer`, once that PE gets here, to all the others, which read it directly. */
void sh_copy_from_leader(struct sh_subcomm *subcomm, void *buffer, size_t bytes);

#endif
