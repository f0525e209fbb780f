#include "runtime/coll/collectives.h"

#include "runtime/coll/rounds.h"
#include "runtime/transfer.h"

#include <stdlib.h>

enum { FEWEST_MEMBERS_FOR_BRUCK = 7, LARGEST_BRUCK_MESSAGE_BETWEEN_NODES = 256 };

/* A message here is what one member sends to another. */
struct alltoall {
    char *dest;
    const char *source;
    struct sh_strides strides; /* of one message */
    size_t message_bytes;      /* its bytes when packed */
    int rank;
};

static const char *outgoing(const struct alltoall *call, int receiver)
{
    return call->source + (size_t)receiver * call->strides.blocks * (size_t)call->strides.source;
}

static char *incoming(const struct alltoall *call, int sender)
{
    return call->dest + (size_t)sender * call->strides.blocks * (size_t)call->strides.dest;
}

static void pack(const struct alltoall *call, void *packed, int receiver)
{
    struct sh_strides strides = call->strides;
    strides.dest = (ptrdiff_t)strides.block;
    sh_local_copy_strided(packed, outgoing(call, receiver), strides);
}

static void unpack(const struct alltoall *call, const void *packed, int sender)
{
    struct sh_strides strides = call->strides;
    strides.source = (ptrdiff_t)strides.block;
    sh_local_copy_strided(incoming(call, sender), packed, strides);
}

static void through_mailboxes(struct sh_comm *comm, const struct alltoall *call)
{
    char matrix[SH_MAILBOX_BYTES]; /* a row for each receiver */
    int size = comm->members.pes.size;
    size_t rank = (size_t)comm->members.rank, row = (size_t)size * call->message_bytes;
    memset(matrix, 0, (size_t)size * row);
    for (int i = 0; i < size; i++)
        pack(call, matrix + (size_t)i * row + rank * call->message_bytes, i);
    sh_tree_merge(comm, matrix, (size_t)size * row);
    for (int i = 0; i < size; i++)
        unpack(call, matrix + rank * row + (size_t)i * call->message_bytes, i);
}

static bool has_dense_dest(const struct alltoall *call)
{
    return call->strides.dest == (ptrdiff_t)call->strides.block;
}

static bool is_dense(const struct alltoall *call)
{
    return has_dense_dest(call) && call->strides.source == call->strides.dest;
}

/* Needs no other member, so it need not wait for them. */
static void copy_own_message(const void *argument)
{
    const struct alltoall *call = argument;
    sh_local_copy_strided(incoming(call, call->rank), outgoing(call, call->rank), call->strides);
}

/* Each member starts with its successor, so that no PE is everyone's target at once. */
static void pairwise_puts(struct sh_subcomm *subcomm, const struct alltoall *call)
{
    const char *routine = subcomm->comm->routine;
    char *dest = incoming(call, subcomm->rank);
    for (int distance = 1; distance < subcomm->pes.size; distance++) {
        int rank = sh_subcomm_ahead(subcomm, distance), pe = sh_subcomm_pe(subcomm, rank);
        if (is_dense(call))
            sh_put(routine, &sh_runtime_context, dest, outgoing(call, rank), call->message_bytes,
                   pe, SH_NET_NONBLOCKING);
        else
            sh_put_strided(routine, &sh_runtime_context, dest, outgoing(call, rank), call->strides,
                           pe);
    }
    sh_dissemination_barrier(subcomm);
}

/* Within a node this is better: each line of a `dest` has one writer, which is its next reader. */
static void pairwise_gets(struct sh_subcomm *subcomm, const struct alltoall *call)
{
    const char *source = outgoing(call, subcomm->rank);
    for (int distance = 1; distance < subcomm->pes.size; distance++) {
        int rank = sh_subcomm_ahead(subcomm, distance), pe = sh_subcomm_pe(subcomm, rank);
        if (is_dense(call))
            sh_comm_get(subcomm->comm, incoming(call, rank), source, call->message_bytes, pe);
        else
            sh_get_strided(subcomm->comm->routine, &sh_runtime_context, incoming(call, rank),
                           source, call->strides, pe);
    }
    sh_dissemination_sync(subcomm);
}

/* Copies the messages whose index has `bit` set out of `held`, or back into it. */
static size_t move_marked(char *held, char *bundle, size_t message_bytes, int size, int bit,
                          bool back)
{
    size_t bytes = 0;
    for (int i = bit; i < size; i = (i + 1) | bit, bytes += message_bytes) {
        char *kept = held + (size_t)i * message_bytes;
        memcpy(back ? kept : bundle + bytes, back ? bundle + bytes : kept, message_bytes);
    }
    return bytes;
}

/* The message at index i has i ranks to travel, and covers one bit of that in
 * each round. Bundles land in `dest`, which is free until the end. */
static void bruck(struct sh_subcomm *subcomm, const struct alltoall *call)
{
    int size = subcomm->pes.size;
    char *held = sh_alloc(2 * (size_t)size, call->message_bytes);
    char *bundle = held + (size_t)size * call->message_bytes;
    uint64_t *vacant = sh_subcomm_signals(subcomm), *filled = sh_subcomm_signals(subcomm);
    for (int i = 0; i < size; i++)
        pack(call, held + (size_t)i * call->message_bytes, sh_subcomm_ahead(subcomm, i));
    for (int distance = 1; distance < size; distance *= 2, vacant++, filled++) {
        int ahead = sh_subcomm_ahead(subcomm, distance),
            behind = sh_subcomm_ahead(subcomm, -distance);
        sh_subcomm_signal(subcomm, behind, vacant, 0);
        size_t bytes = move_marked(held, bundle, call->message_bytes, size, distance, false);
        sh_subcomm_await(subcomm, ahead, vacant);
        sh_subcomm_send(subcomm, ahead, filled, 0, call->dest, bundle, bytes);
        sh_subcomm_await(subcomm, behind, filled);
        move_marked(held, call->dest, call->message_bytes, size, distance, true);
    }
    for (int i = 0; i < size; i++)
        unpack(call, held + (size_t)i * call->message_bytes, sh_subcomm_ahead(subcomm, -i));
    free(held);
}

/* Bruck's algorithm moves each message about log2(members) / 2 times. That pays where each would
 * cost a network send, or a cache miss for part of a line. */
static bool suits_bruck(const struct sh_comm *comm, const struct alltoall *call)
{
    size_t largest =
        sh_comm_spans_nodes(comm) ? LARGEST_BRUCK_MESSAGE_BETWEEN_NODES : SH_CACHE_LINE / 2;
    return comm->members.pes.size >= FEWEST_MEMBERS_FOR_BRUCK && call->message_bytes <= largest &&
           has_dense_dest(call);
}

void sh_alltoall_on_host(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                         ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t count, size_t size)
{
    if (!count)
        return;
    size_t members = (size_t)comm->members.pes.size;
    struct sh_alltoall_shape shape =
        sh_alltoall_shape(routine, comm, dest_stride, source_stride, count, size);
    sh_require_symmetric(routine, dest, shape.dest_extent);
    struct alltoall call = {dest, source, shape.strides, count * size, comm->members.rank};
    sh_comm_begin(comm, routine, SH_COLLECTIVE_ALLTOALL, call.message_bytes);
    if (sh_bytes_of(call.message_bytes * members, members) <= SH_MAILBOX_BYTES) {
        through_mailboxes(comm, &call);
        return;
    }
    struct sh_subcomm subcomm = sh_subcomm_of_members(comm);
    if (suits_bruck(comm, &call)) {
        sh_tree_sync(comm);
        bruck(&subcomm, &call);
        return;
    }
    struct sh_errand errand = {copy_own_message, &call};
    if (sh_tree_any_private(comm, source, shape.source_extent, errand) || sh_comm_spans_nodes(comm))
        pairwise_puts(&subcomm, &call);
    else
        pairwise_gets(&subcomm, &call);
}
