/* Barriers, and the collectives that move data. */
#include "runtime/coll/collectives.h"
#include "memheap/survey.h"
#include "runtime/api/export.h"
#include "runtime/coll/active_set.h"
#include "runtime/coll/team_table.h"
#include "runtime/transfer.h"

SH_API(void, shmem_barrier_all, (void))
{
    struct sh_comm *world = sh_team_comm(SH_ROUTINE, SHMEM_TEAM_WORLD);
    sh_survey_catch_up();
    sh_drain(&sh_default_context);
    sh_sync(SH_ROUTINE, world);
}

SH_API(void, shmem_sync_all, (void))
{
    struct sh_comm *world = sh_team_comm(SH_ROUTINE, SHMEM_TEAM_WORLD);
    sh_survey_catch_up();
    sh_sync(SH_ROUTINE, world);
}

SH_API(int, shmem_team_sync, (shmem_team_t team))
{
    sh_sync(SH_ROUTINE, sh_team_comm(SH_ROUTINE, team));
    return 0;
}

/* `name` is empty for the forms that count bytes, and `mem` for the others. */
#define TEAM_COLLECTIVES(name, mem, T, size)                                                       \
    SH_API(int, shmem_##name##broadcast##mem,                                                      \
           (shmem_team_t team, T * dest, const T *source, size_t nelems, int PE_root))             \
    {                                                                                              \
        sh_broadcast(SH_ROUTINE, sh_team_comm(SH_ROUTINE, team), dest, source,                     \
                     sh_bytes_of(nelems, size), PE_root, true);                                    \
        return 0;                                                                                  \
    }                                                                                              \
    SH_API(int, shmem_##name##collect##mem,                                                        \
           (shmem_team_t team, T * dest, const T *source, size_t nelems))                          \
    {                                                                                              \
        sh_collect(SH_ROUTINE, sh_team_comm(SH_ROUTINE, team), dest, source,                       \
                   sh_bytes_of(nelems, size));                                                     \
        return 0;                                                                                  \
    }                                                                                              \
    SH_API(int, shmem_##name##fcollect##mem,                                                       \
           (shmem_team_t team, T * dest, const T *source, size_t nelems))                          \
    {                                                                                              \
        sh_fcollect(SH_ROUTINE, sh_team_comm(SH_ROUTINE, team), dest, source,                      \
                    sh_bytes_of(nelems, size));                                                    \
        return 0;                                                                                  \
    }                                                                                              \
    SH_API(int, shmem_##name##alltoall##mem,                                                       \
           (shmem_team_t team, T * dest, const T *source, size_t nelems))                          \
    {                                                                                              \
        sh_alltoall(SH_ROUTINE, sh_team_comm(SH_ROUTINE, team), dest, source, 1, 1, nelems, size); \
        return 0;                                                                                  \
    }                                                                                              \
    SH_API(int, shmem_##name##alltoalls##mem,                                                      \
           (shmem_team_t team, T * dest, const T *source, ptrdiff_t dst, ptrdiff_t sst,            \
            size_t nelems))                                                                        \
    {                                                                                              \
        sh_alltoall(SH_ROUTINE, sh_team_comm(SH_ROUTINE, team), dest, source, dst, sst, nelems,    \
                    size);                                                                         \
        return 0;                                                                                  \
    }

#define TYPED_COLLECTIVES(name, T, unused) TEAM_COLLECTIVES(name##_, , T, sizeof(T))
SHMEM_SYMHEAP_RMA_TYPES(TYPED_COLLECTIVES, )
TEAM_COLLECTIVES(, mem, void, 1)

#define ACTIVE_SET int PE_start, int logPE_stride, int PE_size, long *pSync
#define ENTER_ACTIVE_SET() sh_active_set_enter(SH_ROUTINE, PE_start, logPE_stride, PE_size, pSync)

SH_API(void, shmem_barrier, (ACTIVE_SET))
{
    struct sh_comm *set = ENTER_ACTIVE_SET();
    sh_drain(&sh_default_context);
    sh_sync(SH_ROUTINE, set);
    sh_active_set_leave(set);
}

SH_API(void, shmem_sync, (ACTIVE_SET))
{
    struct sh_comm *set = ENTER_ACTIVE_SET();
    sh_sync(SH_ROUTINE, set);
    sh_active_set_leave(set);
}

#define ACTIVE_SET_COLLECTIVES(bits, unused)                                                       \
    SH_API(void, shmem_broadcast##bits,                                                            \
           (void *dest, const void *source, size_t nelems, int PE_root, ACTIVE_SET))               \
    {                                                                                              \
        struct sh_comm *set = ENTER_ACTIVE_SET();                                                  \
        sh_broadcast(SH_ROUTINE, set, dest, source, sh_bytes_of(nelems, bits / 8), PE_root,        \
                     false);                                                                       \
        sh_active_set_leave(set);                                                                  \
    }                                                                                              \
    SH_API(void, shmem_collect##bits, (void *dest, const void *source, size_t nelems, ACTIVE_SET)) \
    {                                                                                              \
        struct sh_comm *set = ENTER_ACTIVE_SET();                                                  \
        sh_collect(SH_ROUTINE, set, dest, source, sh_bytes_of(nelems, bits / 8));                  \
        sh_active_set_leave(set);                                                                  \
    }                                                                                              \
    SH_API(void, shmem_fcollect##bits,                                                             \
           (void *dest, const void *source, size_t nelems, ACTIVE_SET))                            \
    {                                                                                              \
        struct sh_comm *set = ENTER_ACTIVE_SET();                                                  \
        sh_fcollect(SH_ROUTINE, set, dest, source, sh_bytes_of(nelems, bits / 8));                 \
        sh_active_set_leave(set);                                                                  \
    }                                                                                              \
    SH_API(void, shmem_alltoall##bits,                                                             \
           (void *dest, const void *source, size_t nelems, ACTIVE_SET))                            \
    {                                                                                              \
        struct sh_comm *set = ENTER_ACTIVE_SET();                                                  \
        sh_alltoall(SH_ROUTINE, set, dest, source, 1, 1, nelems, bits / 8);                        \
        sh_active_set_leave(set);                                                                  \
    }                                                                                              \
    SH_API(                                                                                        \
        void, shmem_alltoalls##bits,                                                               \
        (void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, ACTIVE_SET)) \
    {                                                                                              \
        struct sh_comm *set = ENTER_ACTIVE_SET();                                                  \
        sh_alltoall(SH_ROUTINE, set, dest, source, dst, sst, nelems, bits / 8);                    \
        sh_active_set_leave(set);                                                                  \
    }

SHMEM_SYMHEAP_ACTIVE_SET_SIZES(ACTIVE_SET_COLLECTIVES, )
