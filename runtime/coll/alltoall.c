#include "runtime/coll/collectives.h"

#include "runtime/coll/ring.h"
#include "runtime/transfer.h"

#include <stdlib.h>

enum { FEWEST_FORWARDING_MEMBERS = 7, LARGEST_PARCEL_FORWARDED_BETWEEN_NODES = 256 };

/* A parcel is what one member sends to another. */
struct alltoall {
    char *dest;
    const char *source;
    struct sh_strides strides; /* of one parcel */
    size_t parcel;             /* its bytes when packed */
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
    size_t rank = (size_t)comm->members.rank, row = (size_t)size * call->parcel;
    memset(matrix, 0, (size_t)size * row);
    for (int i = 0; i < size; i++)
        pack(call, matrix + (size_t)i * row + rank * call->parcel, i);
    sh_tree_merge(comm, matrix, (size_t)size * row);
    for (int i = 0; i < size; i++)
        unpack(call, matrix + rank * row + (size_t)i * call->parcel, i);
}

static bool has_dense_dest(const struct alltoall *call)
{
    return call->strides.dest == (ptrdiff_t)call->strides.block;
}

static bool is_dense(const struct alltoall *call)
{
    return has_dense_dest(call) && call->strides.source == call->strides.dest;
}

/* Each member starts with its successor, so that no PE is everyone's target at once. */
static void by_writing(struct sh_ring *ring, const struct alltoall *call)
{
    const char *routine = ring->comm->routine;
    char *dest = incoming(call, ring->rank);
    for (int distance = 1; distance <= ring->pes.size; distance++) {
        int rank = sh_ring_ahead(ring, distance), pe = sh_ring_pe(ring, rank);
        if (is_dense(call))
            sh_put(routine, &sh_runtime_context, dest, outgoing(call, rank), call->parcel, pe,
                   SH_NET_NONBLOCKING);
        else
            sh_put_strided(routine, &sh_runtime_context, dest, outgoing(call, rank), call->strides,
                           pe);
    }
    sh_ring_barrier(ring);
}

/* Within a node this is better: each line of a `dest` has one writer, which is its next reader. */
static void by_reading(struct sh_ring *ring, const struct alltoall *call)
{
    const char *source = outgoing(call, ring->rank);
    for (int distance = 1; distance <= ring->pes.size; distance++) {
        int rank = sh_ring_ahead(ring, distance), pe = sh_ring_pe(ring, rank);
        if (is_dense(call))
            sh_comm_get(ring->comm, incoming(call, rank), source, call->parcel, pe);
        else
            sh_get_strided(ring->comm->routine, &sh_runtime_context, incoming(call, rank), source,
                           call->strides, pe);
    }
    sh_ring_sync(ring);
}

/* Copies the parcels whose index has `bit` set out of `held`, or back into it. */
static size_t move_marked(char *held, char *bundle, size_t parcel, int size, int bit, bool back)
{
    size_t bytes = 0;
    for (int i = bit; i < size; i = (i + 1) | bit, bytes += parcel) {
        char *kept = held + (size_t)i * parcel;
        memcpy(back ? kept : bundle + bytes, back ? bundle + bytes : kept, parcel);
    }
    return bytes;
}

/* Bruck's algorithm. The parcel at index i has i ranks to travel, and covers one bit of that in
 * each round. Bundles land in `dest`, which is free until the end. */
static void by_forwarding(struct sh_ring *ring, const struct alltoall *call)
{
    int size = ring->pes.size;
    char *held = sh_alloc(2 * (size_t)size, call->parcel);
    char *bundle = held + (size_t)size * call->parcel;
    uint64_t *vacant = sh_ring_signals(ring), *filled = sh_ring_signals(ring);
    for (int i = 0; i < size; i++)
        pack(call, held + (size_t)i * call->parcel, sh_ring_ahead(ring, i));
    for (int distance = 1; distance < size; distance *= 2, vacant++, filled++) {
        int ahead = sh_ring_ahead(ring, distance), behind = sh_ring_ahead(ring, -distance);
        sh_ring_signal(ring, behind, vacant, 0);
        size_t bytes = move_marked(held, bundle, call->parcel, size, distance, false);
        sh_ring_await(ring, ahead, vacant);
        sh_ring_send(ring, ahead, filled, 0, call->dest, bundle, bytes);
        sh_ring_await(ring, behind, filled);
        move_marked(held, call->dest, call->parcel, size, distance, true);
    }
    for (int i = 0; i < size; i++)
        unpack(call, held + (size_t)i * call->parcel, sh_ring_ahead(ring, -i));
    free(held);
}

/* Forwarding moves each parcel about log2(members) / 2 times. That pays where each would cost a
 * message, or a cache miss for part of a line. */
static bool suits_forwarding(const struct sh_comm *comm, const struct alltoall *call)
{
    size_t largest =
        sh_comm_spans_nodes(comm) ? LARGEST_PARCEL_FORWARDED_BETWEEN_NODES : SH_CACHE_LINE / 2;
    return comm->members.pes.size >= FEWEST_FORWARDING_MEMBERS && call->parcel <= largest &&
           has_dense_dest(call);
}

/* From the first byte of `count` elements to their last; SIZE_MAX on overflow. */
static size_t extent_of(size_t count, ptrdiff_t stride, size_t size)
{
    return sh_span_of_blocks(count, sh_bytes_of((size_t)stride, size), size);
}

void sh_alltoall(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                 ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t count, size_t size)
{
    if (!count)
        return;
    size_t members = (size_t)comm->members.pes.size, elements = sh_bytes_of(count, members);
    if (dest_stride < 1 || source_stride < 1)
        sh_die(routine, "the strides are %td and %td; each must be at least 1", dest_stride,
               source_stride);
    sh_require_symmetric(routine, dest, extent_of(elements, dest_stride, size));
    size_t source_extent = extent_of(elements, source_stride, size);
    if (source_extent > PTRDIFF_MAX)
        sh_die(routine, "the source stride %td reaches beyond all memory; it counts elements",
               source_stride);
    struct sh_strides strides = {(ptrdiff_t)((size_t)dest_stride * size),
                                 (ptrdiff_t)((size_t)source_stride * size), size, count};
    struct alltoall call = {dest, source, strides, count * size};
    sh_comm_begin(comm, routine, SH_COLLECTIVE_ALLTOALL, call.parcel);
    if (sh_bytes_of(call.parcel * members, members) <= SH_MAILBOX_BYTES) {
        through_mailboxes(comm, &call);
        return;
    }
    struct sh_ring ring = sh_ring_of_members(comm);
    bool any_private = sh_tree_any_private(comm, source, source_extent);
    if (suits_forwarding(comm, &call))
        by_forwarding(&ring, &call);
    else if (any_private || sh_comm_spans_nodes(comm))
        by_writing(&ring, &call);
    else
        by_reading(&ring, &call);
}
