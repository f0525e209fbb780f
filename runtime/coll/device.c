/* The collectives of a PE that uses its GPU. All members agree on whether `dest` is device memory.
 * If it is, the data moves by puts alone. If not, a source there is first copied to the host. */
#include "runtime/coll/collectives.h"

#include "runtime/coll/rounds.h"
#include "runtime/transfer.h"

#include <stdlib.h>

/* So that members that differ in where `dest` is get a message. */
#define ON_DEVICE (UINT64_C(1) << 63)

/* A copy to free, or NULL if the source is host memory already. */
static void *brought_to_host(const char *routine, const void *source, size_t bytes)
{
    if (!bytes || !sh_is_device_memory(source))
        return NULL;
    char *copy = sh_alloc(bytes, 1);
    sh_device_copy_start(routine,
                         (struct sh_device_copy){copy, source, sh_one_block(bytes), false});
    sh_device_copies_finish(routine);
    return copy;
}

void sh_broadcast_with_device(const char *routine, struct sh_comm *comm, void *dest,
                              const void *source, size_t bytes, int root, bool to_root)
{
    bool is_root = root == comm->members.rank;
    if (!bytes)
        return;
    if (!sh_is_in_device_heap(dest)) {
        sh_require_symmetric(routine, dest, bytes);
        void *copy = brought_to_host(routine, source, is_root ? bytes : 0);
        sh_broadcast_on_host(routine, comm, dest, copy ? copy : source, bytes, root, to_root);
        free(copy);
        return;
    }
    sh_require_root(routine, &comm->members, root);
    sh_require_in_device_heap(routine, dest, bytes);
    sh_comm_begin(comm, routine, SH_COLLECTIVE_BROADCAST,
                  ON_DEVICE + bytes + ((uint64_t)root << 32));
    sh_tree_sync(comm);
    struct sh_subcomm members = sh_subcomm_of_members(comm);
    if (is_root && to_root)
        sh_comm_put(comm, dest, source, bytes, sh_state.job.me);
    sh_binomial_broadcast(&members, dest, source, bytes, root);
    sh_tree_sync(comm); /* or a member could return, and write to the source, while it is read */
}

/* All members have arrived. */
static void allgather(struct sh_comm *comm, char *dest, const void *source, size_t total,
                      struct sh_span mine)
{
    struct sh_subcomm members = sh_subcomm_of_members(comm);
    sh_comm_put(comm, dest + mine.start, source, mine.bytes, sh_state.job.me);
    sh_bruck_allgather(&members, dest, total, mine);
    sh_tree_sync(
        comm); /* or a member could return, and write to a `dest` that is being passed on */
}

void sh_collect_with_device(const char *routine, struct sh_comm *comm, void *dest,
                            const void *source, size_t bytes)
{
    if (!sh_is_in_device_heap(dest)) {
        if (bytes)
            sh_require_symmetric(routine, dest, bytes);
        void *copy = brought_to_host(routine, source, bytes);
        sh_collect_on_host(routine, comm, dest, copy ? copy : source, bytes);
        free(copy);
        return;
    }
    sh_require_in_device_heap(routine, dest, bytes); /* which keeps the sums from overflowing */
    /* Unmarked, since `dest` may be anything on some members if none contributes. */
    sh_comm_begin(comm, routine, SH_COLLECTIVE_COLLECT, 0);
    size_t total;
    sh_tree_combine(comm, &total, &bytes, sizeof bytes, SH_KERNEL(sum, size_t));
    if (!total)
        return;
    sh_require_in_device_heap(routine, dest, total);
    sh_comm_begin(comm, routine, SH_COLLECTIVE_COLLECT, ON_DEVICE);
    struct sh_span mine = {.bytes = bytes};
    sh_tree_scan(comm, &mine.start, &bytes, sizeof bytes, SH_KERNEL(sum, size_t), false);
    allgather(comm, dest, source, total, mine);
}

void sh_fcollect_with_device(const char *routine, struct sh_comm *comm, void *dest,
                             const void *source, size_t bytes)
{
    size_t total = sh_bytes_of(bytes, (size_t)comm->members.pes.size);
    if (!bytes)
        return;
    if (!sh_is_in_device_heap(dest)) {
        sh_require_symmetric(routine, dest, total);
        void *copy = brought_to_host(routine, source, bytes);
        sh_fcollect_on_host(routine, comm, dest, copy ? copy : source, bytes);
        free(copy);
        return;
    }
    sh_require_in_device_heap(routine, dest, total);
    sh_comm_begin(comm, routine, SH_COLLECTIVE_FCOLLECT, ON_DEVICE + bytes);
    sh_tree_sync(comm);
    allgather(comm, dest, source, total,
              (struct sh_span){bytes * (size_t)comm->members.rank, bytes});
}

/* Each member starts with its successor, so that no PE is everyone's target at once. */
static void put_to_all(struct sh_comm *comm, char *dest, const char *source,
                       struct sh_strides strides)
{
    struct sh_subcomm members = sh_subcomm_of_members(comm);
    dest += (size_t)members.rank * strides.blocks * (size_t)strides.dest;
    for (int distance = 1; distance <= members.pes.size; distance++) {
        int rank = (members.rank + distance) % members.pes.size;
        const char *outgoing = source + (size_t)rank * strides.blocks * (size_t)strides.source;
        sh_device_transfer(
            &(struct sh_transfer_call){comm->routine, &sh_runtime_context, true, dest, outgoing,
                                       strides, sh_subcomm_pe(&members, rank), SH_NET_NONBLOCKING});
    }
    sh_dissemination_barrier(&members);
}

void sh_alltoall_with_device(const char *routine, struct sh_comm *comm, void *dest,
                             const void *source, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                             size_t count, size_t size)
{
    if (!count)
        return;
    struct sh_alltoall_shape shape =
        sh_alltoall_shape(routine, comm, dest_stride, source_stride, count, size);
    if (!sh_is_in_device_heap(dest)) {
        sh_require_symmetric(routine, dest, shape.dest_extent);
        void *copy = brought_to_host(routine, source, shape.source_extent);
        sh_alltoall_on_host(routine, comm, dest, copy ? copy : source, dest_stride, source_stride,
                            count, size);
        free(copy);
        return;
    }
    sh_require_in_device_heap(routine, dest, shape.dest_extent);
    sh_comm_begin(comm, routine, SH_COLLECTIVE_ALLTOALL, ON_DEVICE + count * size);
    sh_tree_sync(comm);
    put_to_all(comm, dest, source, shape.strides);
}
