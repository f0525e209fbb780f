/* The exchange of parcels whose sizes only their senders know. */
#ifndef SH_RUNTIME_COLL_ALLTOALLV_H
#define SH_RUNTIME_COLL_ALLTOALLV_H

#include "runtime/coll/comm.h"

/* `dest` is symmetric memory, not necessarily the same on all members; the rest may be any memory.
 * Returns false on all members, with only `received` written, if any has too little capacity. */
bool sh_alltoallv(const char *routine, struct sh_comm *comm, void *dest, size_t capacity,
                  size_t *received, const void *source, const size_t *sent);

#endif
