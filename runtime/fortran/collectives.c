/* Barriers, the collectives that move data, and reductions. */
#include "runtime/coll/collectives.h"
#include "memheap/survey.h"
#include "runtime/coll/active_set.h"
#include "runtime/coll/team_table.h"
#include "runtime/fortran/entry.h"
#include "runtime/transfer.h"

_Static_assert(SH_FORTRAN_SYNC_SIZE * sizeof(sh_integer) == SHMEM_SYNC_SIZE * sizeof(long),
               "a pSync is as large in Fortran as in C");

SH_FORTRAN(void, shmem_barrier_all, (void))
{
    const char *routine = "shmem_barrier_all";
    struct sh_comm *world = sh_team_comm(routine, SHMEM_TEAM_WORLD);
    sh_survey_catch_up();
    sh_drain(&sh_default_context);
    sh_sync(routine, world);
}

/* An INTEGER array may start between two longs, and does so on every PE or on none. Votes use only
 * half of a pSync, so there is room to skip an element. */
static long *as_longs(sh_integer *psync)
{
    return (long *)((uintptr_t)psync % sizeof(long) ? psync + 1 : psync);
}

#define ON_SET(statement)                                                                  \
    struct sh_comm *set =                                                                  \
        sh_active_set_enter(routine, *PE_start, *logPE_stride, *PE_size, as_longs(pSync)); \
    statement;                                                                             \
    sh_active_set_leave(set)
#define BYTES(count, T) (SH_FORTRAN_COUNT(count) * sizeof(T))
#define EXCHANGE(dst, sst, T) \
    ON_SET(sh_alltoall(routine, set, dest, source, dst, sst, SH_FORTRAN_COUNT(nelems), sizeof(T)))

#define BODY_barrier(T) ON_SET((sh_drain(&sh_default_context), sh_sync(routine, set)))
#define BODY_broadcast(T) \
    ON_SET(sh_broadcast(routine, set, dest, source, BYTES(nelems, T), *PE_root, false))
#define BODY_collect(T) ON_SET(sh_collect(routine, set, dest, source, BYTES(nelems, T)))
#define BODY_fcollect(T) ON_SET(sh_fcollect(routine, set, dest, source, BYTES(nelems, T)))
#define BODY_alltoall(T) EXCHANGE(1, 1, T)
#define BODY_alltoalls(T) EXCHANGE(*dst, *sst, T)

SH_FORTRAN_COLLECTIVES(SH_FORTRAN_ENTRY)

#define REDUCTION(result, name, parameters, arguments, operation, T)    \
    SH_FORTRAN(result, name, parameters)                                \
    {                                                                   \
        const char *const routine = #name;                              \
        (void)pWrk;                                                     \
        ON_SET(sh_reduce(routine, set, dest, source, BYTES(nreduce, T), \
                         SH_ARITHMETIC(operation, T)));                 \
    }

SH_FORTRAN_REDUCTIONS(REDUCTION)
