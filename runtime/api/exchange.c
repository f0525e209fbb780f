/* The exchange of parcels of any sizes. */
#include "runtime/api/export.h"
#include "runtime/coll/alltoallv.h"
#include "runtime/coll/team_table.h"

SH_API(int, shmemx_alltoallvmem,
       (shmem_team_t team, void *dest, size_t dest_capacity, size_t *received_bytes,
        const void *source, const size_t *sent_bytes))
{
    return !sh_alltoallv(SH_ROUTINE, sh_team_comm(SH_ROUTINE, team), dest, dest_capacity,
                         received_bytes, source, sent_bytes);
}
