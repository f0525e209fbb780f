/* The collectives, for teams and active sets alike. No PE's buffers are touched before that PE has
 * made its call. `dest` must be symmetric; `source` may be any memory. */
#ifndef SH_RUNTIME_COLL_COLLECTIVES_H
#define SH_RUNTIME_COLL_COLLECTIVES_H

#include "base/diag.h"
#include "runtime/coll/tree.h"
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

/* `root` is a rank. Its own `dest` is written only if `to_root`. */
void sh_broadcast(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                  size_t bytes, int root, bool to_root);

/* `bytes` is this member's contribution; for fcollect it is the same on all. */
void sh_collect(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                size_t bytes);
void sh_fcollect(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                 size_t bytes);

/* `count` elements of `size` bytes go to each member. The strides count elements. */
void sh_alltoall(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                 ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t count, size_t size);

/* `dest` may be `source`. */
void sh_reduce(const char *routine, struct sh_comm *comm, void *dest, const void *source,
               size_t bytes, struct sh_arithmetic arithmetic);
void sh_scan(const char *routine, struct sh_comm *comm, void *dest, const void *source,
             size_t bytes, sh_kernel *kernel, bool inclusive);

#endif
