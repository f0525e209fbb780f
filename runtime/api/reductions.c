/* Reductions and scans. */
#include "base/diag.h"
#include "runtime/api/export.h"
#include "runtime/coll/active_set.h"
#include "runtime/coll/collectives.h"
#include "runtime/coll/team_table.h"
#include "runtime/transfer.h"

#define REDUCE(name, T, operation)                                               \
    SH_API(int, shmem_##name##_##operation##_reduce,                             \
           (shmem_team_t team, T * dest, const T *source, size_t nreduce))       \
    {                                                                            \
        sh_reduce(SH_ROUTINE, sh_team_comm(SH_ROUTINE, team), dest, source,      \
                  sh_bytes_of(nreduce, sizeof(T)), SH_ARITHMETIC(operation, T)); \
        return 0;                                                                \
    }

SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(REDUCE, and)
SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(REDUCE, or)
SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(REDUCE, xor)
SHMEM_SYMHEAP_RMA_TYPES(REDUCE, max)
SHMEM_SYMHEAP_RMA_TYPES(REDUCE, min)
SHMEM_SYMHEAP_ARITHMETIC_TYPES(REDUCE, sum)
SHMEM_SYMHEAP_ARITHMETIC_TYPES(REDUCE, prod)

#define SCAN(name, T, scan, inclusive)                                         \
    SH_API(int, shmem_##name##_sum_##scan,                                     \
           (shmem_team_t team, T * dest, const T *source, size_t nelems))      \
    {                                                                          \
        sh_scan(SH_ROUTINE, sh_team_comm(SH_ROUTINE, team), dest, source,      \
                sh_bytes_of(nelems, sizeof(T)), SH_KERNEL(sum, T), inclusive); \
        return 0;                                                              \
    }

SHMEM_SYMHEAP_ARITHMETIC_TYPES(SCAN, inscan, true)
SHMEM_SYMHEAP_ARITHMETIC_TYPES(SCAN, exscan, false)

static void reduce_over_set(const char *routine, struct sh_comm *set, void *dest,
                            const void *source, int count, size_t size,
                            struct sh_arithmetic arithmetic)
{
    if (count < 0)
        sh_die(routine, "nreduce is %d; it must not be negative", count);
    sh_reduce(routine, set, dest, source, (size_t)count * size, arithmetic);
    sh_active_set_leave(set);
}

#define TO_ALL(name, T, operation)                                                               \
    SH_API(void, shmem_##name##_##operation##_to_all,                                            \
           (T * dest, const T *source, int nreduce, int PE_start, int logPE_stride, int PE_size, \
            T *pWrk, long *pSync))                                                               \
    {                                                                                            \
        (void)pWrk;                                                                              \
        reduce_over_set(SH_ROUTINE,                                                              \
                        sh_active_set_enter(SH_ROUTINE, PE_start, logPE_stride, PE_size, pSync), \
                        dest, source, nreduce, sizeof(T), SH_ARITHMETIC(operation, T));          \
    }

SHMEM_SYMHEAP_OLD_INTEGER_TYPES(TO_ALL, and)
SHMEM_SYMHEAP_OLD_INTEGER_TYPES(TO_ALL, or)
SHMEM_SYMHEAP_OLD_INTEGER_TYPES(TO_ALL, xor)
SHMEM_SYMHEAP_OLD_REAL_TYPES(TO_ALL, max)
SHMEM_SYMHEAP_OLD_REAL_TYPES(TO_ALL, min)
SHMEM_SYMHEAP_OLD_ARITHMETIC_TYPES(TO_ALL, sum)
SHMEM_SYMHEAP_OLD_ARITHMETIC_TYPES(TO_ALL, prod)
