/* The collectives, for teams and active sets alike. No PE's buffers are touched before that PE has
 * made its call. `dest` must be symmetric; `source` may be any memory, but that reductions
 * and scans need both on the host. */
#ifndef SH_RUNTIME_COLL_COLLECTIVES_H
#define SH_RUNTIME_COLL_COLLECTIVES_H

#include "base/diag.h"
#include "runtime/coll/tree.h"
#include "runtime/target.h"
#include "transports/engine/local.h"

SH_INLINE void sh_sync(const char *routine, struct sh_comm *comm)
{
    sh_comm_begin(comm, routine, SH_COLLECTIVE_SYNC, 0);
    sh_tree_sync(comm);
}

SH_INLINE void sh_require_root(const char *routine, const struct sh_group *members, int root)
{
    if (root < 0 || root >= members->pes.size)
        sh_die(routine, "PE_root is %d; give the root's number within the team or set, 0 to %d",
               root, members->pes.size - 1);
}

/* Those that move data have a form for host memory, and one for a PE that uses its GPU. */
#define SH_FORM_OF(collective) (sh_uses_device() ? collective##_with_device : collective##_on_host)

/* `root` is a rank. Its own `dest` is written only if `to_root`. */
typedef void sh_broadcaster(const char *routine, struct sh_comm *comm, void *dest,
                            const void *source, size_t bytes, int root, bool to_root);
sh_broadcaster sh_broadcast_on_host, sh_broadcast_with_device;
#define sh_broadcast SH_FORM_OF(sh_broadcast)

/* `bytes` is this member's contribution; for fcollect it is the same on all. */
typedef void sh_collector(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                          size_t bytes);
sh_collector sh_collect_on_host, sh_collect_with_device, sh_fcollect_on_host,
    sh_fcollect_with_device;
#define sh_collect SH_FORM_OF(sh_collect)
#define sh_fcollect SH_FORM_OF(sh_fcollect)

/* `count` elements of `size` bytes go to each member. The strides count elements. */
typedef void sh_exchanger(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                          ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t count,
                          size_t size);
sh_exchanger sh_alltoall_on_host, sh_alltoall_with_device;
#define sh_alltoall SH_FORM_OF(sh_alltoall)

/* In bytes. An extent runs from a buffer's first element to its last; SIZE_MAX on overflow. */
struct sh_alltoall_shape {
    struct sh_strides strides; /* of what one member sends to another */
    size_t dest_extent, source_extent;
};

/* Dies of bad strides. `count` is not 0. */
SH_INLINE struct sh_alltoall_shape sh_alltoall_shape(const char *routine,
                                                     const struct sh_comm *comm,
                                                     ptrdiff_t dest_stride, ptrdiff_t source_stride,
                                                     size_t count, size_t size)
{
    size_t elements = sh_bytes_of(count, (size_t)comm->members.pes.size);
    if (elements == 1) /* no stride is ever taken */
        dest_stride = source_stride = 1;
    if (dest_stride < 1 || source_stride < 1)
        sh_die(routine, "the strides are %td and %td; each must be at least 1", dest_stride,
               source_stride);
    size_t to = sh_bytes_of((size_t)dest_stride, size),
           from = sh_bytes_of((size_t)source_stride, size);
    struct sh_alltoall_shape shape = {{(ptrdiff_t)to, (ptrdiff_t)from, size, count},
                                      sh_span_of_blocks(elements, to, size),
                                      sh_span_of_blocks(elements, from, size)};
    /* A count that no `dest` can hold is for the caller to name. */
    if (shape.source_extent > PTRDIFF_MAX && shape.dest_extent <= PTRDIFF_MAX)
        sh_die(routine, "the source stride %td reaches beyond all memory; it counts elements",
               source_stride);
    return shape;
}

/* `dest` may be `source`. */
void sh_reduce(const char *routine, struct sh_comm *comm, void *dest, const void *source,
               size_t bytes, struct sh_arithmetic arithmetic);
void sh_scan(const char *routine, struct sh_comm *comm, void *dest, const void *source,
             size_t bytes, sh_kernel *kernel, bool inclusive);

#endif
