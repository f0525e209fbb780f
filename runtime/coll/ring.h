/* Long collectives in the users' own buffers. In round r each PE deals with those 2^r ranks away
 * round a ring, which takes log2(size) rounds at any size.
 *
 * The PEs signal each other through words of scratch, which their reader clears. A collective uses
 * each word at most once, and takes a step (tree.h) before it uses any; by then the previous
 * collective has cleared them all. */
#ifndef SH_RUNTIME_COLL_RING_H
#define SH_RUNTIME_COLL_RING_H

#include "runtime/coll/comm.h"
#include "runtime/coll/kernels.h"

/* Lasts for one collective, in which all its PEs make the same calls on it. */
struct sh_ring {
    struct sh_comm *comm;
    struct sh_pe_set pes;
    int rank;
    int replaced_rank; /* if not -1, `replacement` plays this rank */
    int replacement;
    sh_signal_row *unused_rows, *end_of_rows;
};

/* A collective may use a cluster's ring together with one of the other two. */
struct sh_ring sh_ring_of_cluster(struct sh_comm *comm, const struct sh_layout *layout);
struct sh_ring sh_ring_of_leaders(struct sh_comm *comm, const struct sh_layout *layout);
struct sh_ring sh_ring_of_members(struct sh_comm *comm);

/* The rank `distance` ahead of this PE, or behind it, by less than one turn. */
SH_INLINE int sh_ring_ahead(const struct sh_ring *ring, int distance)
{
    int rank = ring->rank + distance;
    return rank < 0 ? rank + ring->pes.size : rank >= ring->pes.size ? rank - ring->pes.size : rank;
}

SH_INLINE int sh_ring_pe(const struct sh_ring *ring, int rank)
{
    return rank == ring->replaced_rank ? ring->replacement : sh_pe_set_at(&ring->pes, rank);
}

/* A fresh signal word for each round. A ring has half of the scratch's rows to give. */
uint64_t *sh_ring_signals(struct sh_ring *ring);

/* Puts `bytes`, perhaps none, and then signals `note`, which sh_ring_await returns. */
void sh_ring_send(const struct sh_ring *ring, int rank, uint64_t *signal, size_t note, void *dest,
                  const void *source, size_t bytes);
size_t sh_ring_await(const struct sh_ring *ring, int rank, uint64_t *signal);

SH_INLINE void sh_ring_signal(const struct sh_ring *ring, int rank, uint64_t *signal, size_t note)
{
    sh_ring_send(ring, rank, signal, note, NULL, NULL, 0);
}

/* Bytes of a buffer. */
struct sh_span {
    size_t start;
    size_t bytes;
};

/* The shares of `count` ranks from `first` on, wrapping round, when `total` bytes are split evenly
 * in whole cache lines. No element straddles two shares. */
struct sh_span sh_ring_shares(const struct sh_ring *ring, size_t total, int first, int count);

/* Takes off a share as much as stays in the cache while it is handed out, or as much as
 * sh_comm_view allows where round trips matter more. */
struct sh_span sh_next_piece(struct sh_span *share);

void sh_ring_sync(struct sh_ring *ring);
/* First completes this PE's puts. */
void sh_ring_barrier(struct sh_ring *ring);

/* Completes every PE's `buffer`. The spans that they start with tile it in the order of rank. */
void sh_ring_allgather(struct sh_ring *ring, void *buffer, size_t total, struct sh_span mine);

/* In place. Each PE moves under twice `bytes`, and all get the same bits. */
void sh_ring_allreduce(struct sh_ring *ring, void *buffer, size_t bytes, sh_kernel *kernel);

/* From `source` at rank `origin` to `dest` at every other rank. */
void sh_ring_broadcast(struct sh_ring *ring, void *dest, const void *source, size_t bytes,
                       int origin);

/* Copies rank 0's `buffer`, once that PE gets here, to all the others, which read it directly. */
void sh_ring_copy_from_leader(struct sh_ring *ring, void *buffer, size_t bytes);

#endif
