/* Reductions and scans. */
#include "runtime/coll/collectives.h"

#include "runtime/coll/rounds.h"
#include "runtime/transfer.h"

#include <stdlib.h>

/* Below this, visiting every PE costs more than the arithmetic does. */
enum { SMALLEST_SHARE = 2048 };

struct reduction {
    char *dest;
    const char *source;
    size_t bytes;
    sh_kernel *kernel;
};

/* Whether each PE should work out one share of the result from all the sources. */
static bool suits_shares(const struct sh_subcomm *subcomm, size_t bytes)
{
    int size = subcomm->pes.size;
    return size > 1 && (size <= SH_NODE_RADIX || bytes / (size_t)size >= SMALLEST_SHARE);
}

static void move_source_to_dest(struct reduction *call)
{
    if (call->dest != call->source)
        sh_copy(call->dest, call->source, call->bytes);
    call->source = call->dest;
}

/* Waits for all members. Returns true if the members are to work in shares, with every source
 * readable; otherwise they are to work in place, and this PE's input is in `dest`. */
static bool arrive(struct sh_subcomm *subcomm, struct reduction *call)
{
    bool any_private = sh_tree_any_private(subcomm->comm, call->source, call->bytes, SH_NO_ERRAND);
    bool in_shares = suits_shares(subcomm, call->bytes);
    if (any_private || !in_shares)
        move_source_to_dest(call);
    if (any_private && in_shares)
        sh_dissemination_sync(subcomm);
    return in_shares;
}

/* Leaves the result with the first `receivers` ranks. Only one PE touches each share, so it may
 * work in place. */
static void reduce_in_shares(struct sh_subcomm *subcomm, const struct reduction *call,
                             int receivers)
{
    struct sh_span share = sh_subcomm_shares(subcomm, call->bytes, subcomm->rank, 1);
    while (share.bytes) {
        struct sh_span piece = sh_next_piece(&share);
        const char *source = call->source + piece.start;
        char *dest = call->dest + piece.start;
        for (int distance = 1; distance < subcomm->pes.size; distance++) {
            int pe = sh_subcomm_pe(subcomm, sh_subcomm_ahead(subcomm, distance));
            call->kernel(dest, distance == 1 ? source : dest,
                         sh_comm_view(subcomm->comm, source, piece.bytes, pe), piece.bytes);
        }
        for (int rank = 0; rank < receivers; rank++)
            if (rank != subcomm->rank)
                sh_comm_put(subcomm->comm, dest, dest, piece.bytes, sh_subcomm_pe(subcomm, rank));
    }
    sh_dissemination_barrier(subcomm);
}

static void reduce_through_buffers(struct sh_comm *comm, struct reduction call)
{
    bool spans_nodes = sh_comm_spans_nodes(comm);
    struct sh_subcomm node = sh_subcomm_of_cluster(comm, &comm->by_node);
    if (arrive(&node, &call))
        reduce_in_shares(&node, &call, spans_nodes ? 1 : node.pes.size);
    else
        sh_rabenseifner_allreduce(&node, call.dest, call.bytes, call.kernel);
    if (!spans_nodes)
        return;
    if (node.rank == 0) {
        struct sh_subcomm leaders = sh_subcomm_of_leaders(comm, &comm->by_node);
        sh_rabenseifner_allreduce(&leaders, call.dest, call.bytes, call.kernel);
    }
    sh_copy_from_leader(&node, call.dest, call.bytes);
}

void sh_reduce(const char *routine, struct sh_comm *comm, void *dest, const void *source,
               size_t bytes, struct sh_arithmetic arithmetic)
{
    if (!bytes)
        return;
    sh_require_symmetric(routine, dest, bytes);
    sh_refuse_device(routine, "source", source);
    sh_kernel *kernel = sh_kernels[arithmetic.representation][arithmetic.operation];
    uint64_t which = (uint64_t)arithmetic.representation * SH_OP_COUNT + arithmetic.operation;
    sh_comm_begin(comm, routine, SH_COLLECTIVE_REDUCE, bytes + (which << 40));
    if (bytes <= SH_MAILBOX_BYTES)
        sh_tree_combine(comm, dest, source, bytes, kernel);
    else
        reduce_through_buffers(comm, (struct reduction){dest, source, bytes, kernel});
}

/* `before` and `through` are room for a piece each. */
static void scan_piece(const struct sh_subcomm *subcomm, const struct reduction *call,
                       struct sh_span piece, bool inclusive, char *before, char *through)
{
    memset(before, 0, piece.bytes);
    for (int rank = 0; rank < subcomm->pes.size; rank++) {
        int pe = sh_subcomm_pe(subcomm, rank);
        const void *value =
            sh_comm_view(subcomm->comm, call->source + piece.start, piece.bytes, pe);
        if (rank == 0)
            sh_copy(through, value, piece.bytes);
        else
            call->kernel(through, before, value, piece.bytes);
        sh_comm_put(subcomm->comm, call->dest + piece.start, inclusive ? through : before,
                    piece.bytes, pe);
        char *spare = before;
        before = through;
        through = spare;
    }
}

static void scan_in_shares(struct sh_subcomm *subcomm, const struct reduction *call, bool inclusive)
{
    struct sh_span share = sh_subcomm_shares(subcomm, call->bytes, subcomm->rank, 1);
    char *room = NULL;
    while (share.bytes) {
        struct sh_span piece = sh_next_piece(&share);
        if (!room) /* no later piece is longer */
            room = sh_alloc(2, piece.bytes);
        scan_piece(subcomm, call, piece, inclusive, room, room + piece.bytes);
    }
    free(room);
    sh_dissemination_barrier(subcomm);
}

/* Reads into `copy` the `dest` of the rank `distance` behind, if there is one, and returns once
 * this PE's own `dest` has been read likewise. */
static void pass_forward(const struct sh_subcomm *subcomm, const struct reduction *call,
                         int distance, void *copy, uint64_t *readable, uint64_t *was_read)
{
    int behind = subcomm->rank - distance, ahead = subcomm->rank + distance;
    if (ahead < subcomm->pes.size)
        sh_subcomm_signal(subcomm, ahead, readable, 0);
    if (behind >= 0) {
        sh_subcomm_await(subcomm, behind, readable);
        sh_comm_get(subcomm->comm, copy, call->dest, call->bytes, sh_subcomm_pe(subcomm, behind));
        sh_subcomm_signal(subcomm, behind, was_read, 0);
    }
    if (ahead < subcomm->pes.size)
        sh_subcomm_await(subcomm, ahead, was_read);
}

/* Each round doubles the number of members that `dest` sums. The first ranks return without
 * hearing from all after the step, so the source is read before it. */
static void scan_by_recursive_doubling(struct sh_subcomm *subcomm, const struct reduction *call,
                                       bool inclusive)
{
    uint64_t *readable = sh_subcomm_signals(subcomm), *was_read = sh_subcomm_signals(subcomm);
    char *copy = sh_alloc(call->bytes, 1);
    sh_copy(copy, call->source, call->bytes);
    sh_tree_sync(subcomm->comm);
    sh_copy(call->dest, copy, call->bytes);
    for (int distance = 1; distance < subcomm->pes.size; distance *= 2) {
        pass_forward(subcomm, call, distance, copy, readable++, was_read++);
        if (subcomm->rank >= distance)
            call->kernel(call->dest, copy, call->dest, call->bytes);
    }
    if (!inclusive) {
        pass_forward(subcomm, call, 1, copy, readable, was_read);
        if (subcomm->rank == 0)
            memset(copy, 0, call->bytes);
        sh_copy(call->dest, copy, call->bytes);
    }
    free(copy);
}

void sh_scan(const char *routine, struct sh_comm *comm, void *dest, const void *source,
             size_t bytes, sh_kernel *kernel, bool inclusive)
{
    if (!bytes)
        return;
    sh_require_symmetric(routine, dest, bytes);
    sh_refuse_device(routine, "source", source);
    sh_comm_begin(comm, routine, inclusive ? SH_COLLECTIVE_INSCAN : SH_COLLECTIVE_EXSCAN, bytes);
    if (bytes <= SH_MAILBOX_BYTES) {
        sh_tree_scan(comm, dest, source, bytes, kernel, inclusive);
        return;
    }
    struct reduction call = {dest, source, bytes, kernel};
    struct sh_subcomm subcomm = sh_subcomm_of_members(comm);
    if (suits_shares(&subcomm, bytes)) {
        arrive(&subcomm, &call);
        scan_in_shares(&subcomm, &call, inclusive);
    } else {
        scan_by_recursive_doubling(&subcomm, &call, inclusive);
    }
}
