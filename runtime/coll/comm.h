/* A communicator: what a team or an active set needs to run collectives. One thread at a time. */
#ifndef SH_RUNTIME_COLL_COMM_H
#define SH_RUNTIME_COLL_COMM_H

#include "base/iterations.h"
#include "base/wait.h"
#include "runtime/coll/scratch.h"
#include "runtime/pe_set.h"
#include "runtime/state.h"

enum {
    /* Within a node this many misses overlap, and PEs that share CPUs need one turn each. */
    SH_NODE_RADIX = 8,
    /* Between nodes each message costs its sender time. */
    SH_NETWORK_RADIX = 4,
    /* Long enough to pay for a round trip, and short enough to stay in the cache. */
    SH_BOUNCE_BYTES = 256 * 1024
};

/* Some PEs, and this one's index among them. */
struct sh_group {
    struct sh_pe_set pes;
    int rank;
};

/* A neighbour in a tree. Each pointer is to a pair of mailboxes. */
struct sh_link {
    int pe;
    struct sh_mailbox *inbox;
    struct sh_mailbox *outbox; /* NULL if only the network reaches it */
    size_t outbox_offset;      /* within the control segment */
};

/* This PE's place in a forest over all members. The roots talk to each other directly. */
struct sh_tree {
    int child_count;
    int root_count; /* 0 unless this PE is a root */
    int root_rank;
    struct sh_link parent;
    struct sh_link roots[SH_NODE_RADIX];
    struct sh_link children[SH_NODE_RADIX + SH_NETWORK_RADIX];
};

/* The members in clusters, each within one node and led by its first member. */
struct sh_layout {
    struct sh_group cluster; /* this PE's */
    struct sh_group leaders; /* the rank is that of this PE's cluster */
    struct sh_tree tree;
};

struct sh_comm {
    struct sh_scratch *scratch; /* NULL unless the communicator is open */
    uint64_t steps;             /* taken so far, by every member alike */

    /* Of the collective under way. */
    const char *routine;
    uint16_t signature;

    struct sh_group members;
    struct sh_layout by_node; /* a cluster for each node */
    /* A cluster for each run of consecutive members on a node, for results that depend on order. */
    struct sh_layout by_run;
    char *bounce;

    /* NULL unless it runs in the background. There, nonzero while the program waits for it. */
    const _Atomic uint64_t *awaited;
};

/* Local. `scratch` is this PE's copy of a zeroed area that every member has set aside. */
void sh_comm_open(struct sh_comm *comm, struct sh_group members, struct sh_scratch *scratch);
/* Local. Leaves the scratch fit for the next communicator. */
void sh_comm_close(struct sh_comm *comm);

enum sh_collective {
    SH_COLLECTIVE_SYNC,
    SH_COLLECTIVE_AGREE,
    SH_COLLECTIVE_SPLIT,
    SH_COLLECTIVE_BROADCAST,
    SH_COLLECTIVE_COLLECT,
    SH_COLLECTIVE_FCOLLECT,
    SH_COLLECTIVE_ALLTOALL,
    SH_COLLECTIVE_ALLTOALLV,
    SH_COLLECTIVE_REDUCE,
    SH_COLLECTIVE_INSCAN,
    SH_COLLECTIVE_EXSCAN
};

SH_INLINE uint64_t sh_hash(uint64_t value, int bits)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return value * golden_ratio >> (64 - bits);
}

/* Starts a collective. Its messages carry a hash of `kind` and of `arguments`, on which all members
 * must agree, so that a mismatch ends in a message and not in a hang. */
SH_INLINE void sh_comm_begin(struct sh_comm *comm, const char *routine, enum sh_collective kind,
                             uint64_t arguments)
{
    sh_refuse_in_iteration(routine);
    comm->routine = routine;
    comm->signature = (uint16_t)(sh_hash(arguments, 16) + kind);
}

SH_INLINE bool sh_comm_spans_nodes(const struct sh_comm *comm)
{
    return comm->by_node.leaders.pes.size > 1;
}

void sh_comm_pause_in_background(const struct sh_comm *comm, struct sh_wait *wait);
/* Does not return during a global exit, whose handlers may free a background task's buffers. */
void sh_comm_halt_if_exiting(void);

/* sh_wait_pause, in a wait for another member. */
SH_INLINE void sh_comm_pause(const struct sh_comm *comm, struct sh_wait *wait)
{
    if (SH_UNLIKELY(comm->awaited))
        sh_comm_pause_in_background(comm, wait);
    else
        sh_wait_pause(wait);
}

/* Blocking transfers between the users' buffers. `pe` is a world PE. */
void sh_comm_put(const struct sh_comm *comm, void *dest, const void *source, size_t bytes, int pe);
void sh_comm_get(const struct sh_comm *comm, void *dest, const void *source, size_t bytes, int pe);

/* SH_BOUNCE_BYTES of private memory, which sh_comm_view uses too. */
void *sh_comm_bounce(struct sh_comm *comm);

/* Where up to SH_BOUNCE_BYTES of a PE's memory can be read: in place if it is mapped, and otherwise
 * in a copy that lasts until the next call. */
const void *sh_comm_view(struct sh_comm *comm, const void *source, size_t bytes, int pe);

/* Sends at once what has been issued for `pe`, which is waiting for it. */
void sh_comm_push(int pe);

#endif
