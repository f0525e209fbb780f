/* Some members of a communicator, for one long collective in the users' own buffers.
 *
 * The PEs signal each other through words of scratch, which their reader clears. A collective uses
 * each word at most once, and takes a step (tree.h) before it uses any; by then the previous
 * collective has cleared them all. */
#ifndef SH_RUNTIME_COLL_SUBCOMM_H
#define SH_RUNTIME_COLL_SUBCOMM_H

#include "runtime/coll/comm.h"

/* Lasts for one collective, in which all its PEs make the same calls on it. */
struct sh_subcomm {
    struct sh_comm *comm;
    struct sh_pe_set pes;
    int rank;
    int replaced_rank; /* if not -1, `replacement` plays this rank */
    int replacement;
    sh_signal_row *unused_rows, *end_of_rows;
};

/* A collective may use a cluster's together with one of the other two. */
struct sh_subcomm sh_subcomm_of_cluster(struct sh_comm *comm, const struct sh_layout *layout);
struct sh_subcomm sh_subcomm_of_leaders(struct sh_comm *comm, const struct sh_layout *layout);
struct sh_subcomm sh_subcomm_of_members(struct sh_comm *comm);

/* The rank `distance` ahead of this PE, or behind it, by less than one turn. */
SH_INLINE int sh_subcomm_ahead(const struct sh_subcomm *subcomm, int distance)
{
    int rank = subcomm->rank + distance;
    return rank < 0                    ? rank + subcomm->pes.size
           : rank >= subcomm->pes.size ? rank - subcomm->pes.size
                                       : rank;
}

SH_INLINE int sh_subcomm_pe(const struct sh_subcomm *subcomm, int rank)
{
    return rank == subcomm->replaced_rank ? subcomm->replacement
                                          : sh_pe_set_at(&subcomm->pes, rank);
}

/* A fresh signal word for each round. Each has half of the scratch's rows to give. */
uint64_t *sh_subcomm_signals(struct sh_subcomm *subcomm);

/* Puts `bytes`, perhaps none, and then signals `note`, which sh_subcomm_await returns. */
void sh_subcomm_send(const struct sh_subcomm *subcomm, int rank, uint64_t *signal, size_t note,
                     void *dest, const void *source, size_t bytes);
size_t sh_subcomm_await(const struct sh_subcomm *subcomm, int rank, uint64_t *signal);

SH_INLINE void sh_subcomm_signal(const struct sh_subcomm *subcomm, int rank, uint64_t *signal,
                                 size_t note)
{
    sh_subcomm_send(subcomm, rank, signal, note, NULL, NULL, 0);
}

/* Bytes of a buffer. */
struct sh_span {
    size_t start;
    size_t bytes;
};

/* The shares of `count` ranks from `first` on, wrapping round, when `total` bytes are split evenly
 * in whole cache lines. No element straddles two shares. */
struct sh_span sh_subcomm_shares(const struct sh_subcomm *subcomm, size_t total, int first,
                                 int count);

/* Takes off a share as much as stays in the cache while it is handed out, or as much as
 * sh_comm_view allows where round trips matter more. */
struct sh_span sh_next_piece(struct sh_span *share);

#endif
