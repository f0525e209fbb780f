/* Barriers, and the collectives that move data. */
#include "tools/wrap/wrap.h"

/* clang-format off */
#define TEAM .team = team
#define ACTIVE_SET(length) .start = PE_start, .stride = logPE_stride, .size = PE_size, \
    .psync = pSync, .psync_length = SHMEM_##length##_SYNC_SIZE
#define DATA(call_kind, size, word, length) \
    SH_COLLECTIVE(call_kind, size, word), .dest = dest, .source = source, .count = (size_t)length

/* The traits and the call's fields, by the routine's generic name. The rest are details. */
#define AS_broadcast(size, ...) \
    DATA(BROADCAST, size, broadcast, nelems), .pe = PE_root, SH_DETAILS(__VA_ARGS__)
#define AS_collect(size, ...) DATA(COLLECT, size, collect, nelems), SH_DETAILS(__VA_ARGS__)
#define AS_fcollect(size, ...) DATA(FCOLLECT, size, fcollect, nelems), SH_DETAILS(__VA_ARGS__)
#define AS_alltoall(size, ...) DATA(ALLTOALL, size, alltoall, nelems), SH_DETAILS(__VA_ARGS__)
#define AS_alltoalls(size, ...) DATA(ALLTOALL, size, alltoalls, nelems), \
    SH_DETAILS(.dest_stride = dst, .source_stride = sst, .block = 1, __VA_ARGS__)

#define MOVING(result, stem, generic, signature, arguments) \
    SH_WRAP(result, shmem_##stem, signature, arguments, AS_##generic(sizeof *dest, TEAM))
SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_COLLECTIVES, MOVING)

#define MOVING_BYTES(result, stem, generic, signature, arguments) \
    SH_WRAP(result, shmem_##generic##mem, signature, arguments, AS_##generic(1, TEAM))
SHMEM_SYMHEAP_COLLECTIVES(unused, void, MOVING_BYTES)

/* A reduction's count is its last argument, whose name varies. */
#define COUNT_OF(team, dest, source, count) count
#define REDUCING(result, stem, generic, signature, arguments) \
    SH_WRAP(result, shmem_##stem, signature, arguments, \
            DATA(REDUCE, sizeof *dest, generic, COUNT_OF arguments), SH_DETAILS(TEAM))
SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(SHMEM_SYMHEAP_BITWISE_REDUCE, REDUCING)
SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_ORDER_REDUCE, REDUCING)
SHMEM_SYMHEAP_ARITHMETIC_TYPES(SHMEM_SYMHEAP_ARITHMETIC_REDUCE, REDUCING)

#define TO_ALL(result, stem, generic, signature, arguments) \
    SH_WRAP(result, shmem_##stem, signature, arguments, \
            DATA(REDUCE, sizeof *dest, generic, nreduce), \
            SH_DETAILS(ACTIVE_SET(REDUCE), .work = pWrk))
SHMEM_SYMHEAP_OLD_INTEGER_TYPES(SHMEM_SYMHEAP_BITWISE_TO_ALL, TO_ALL)
SHMEM_SYMHEAP_OLD_REAL_TYPES(SHMEM_SYMHEAP_ORDER_TO_ALL, TO_ALL)
SHMEM_SYMHEAP_OLD_ARITHMETIC_TYPES(SHMEM_SYMHEAP_ARITHMETIC_TO_ALL, TO_ALL)

#define ON_SET(word, bits, length, signature, arguments) \
    SH_WRAP(void, shmem_##word##bits, \
            (void *dest, const void *source, SH_UNWRAP signature, int PE_start, \
             int logPE_stride, int PE_size, long *pSync), \
            (dest, source, SH_UNWRAP arguments, PE_start, logPE_stride, PE_size, pSync), \
            AS_##word(bits / 8, ACTIVE_SET(length)))
#define SIZED(bits, unused) \
    ON_SET(broadcast, bits, BCAST, (size_t nelems, int PE_root), (nelems, PE_root)) \
    ON_SET(collect, bits, COLLECT, (size_t nelems), (nelems)) \
    ON_SET(fcollect, bits, COLLECT, (size_t nelems), (nelems)) \
    ON_SET(alltoall, bits, ALLTOALL, (size_t nelems), (nelems)) \
    ON_SET(alltoalls, bits, ALLTOALLS, (ptrdiff_t dst, ptrdiff_t sst, size_t nelems), \
           (dst, sst, nelems))
SHMEM_SYMHEAP_ACTIVE_SET_SIZES(SIZED, ~)

SH_WRAP(void, shmem_barrier_all, (void), (), SH_COLLECTIVE(BARRIER, 0, barrier_all),
        SH_DETAILS(.team = SHMEM_TEAM_WORLD))
SH_WRAP(void, shmemx_barrier_all_on_stream, (struct CUstream_st *stream), (stream),
        SH_COLLECTIVE(BARRIER, 0, barrier_all_on_stream), SH_DETAILS(.team = SHMEM_TEAM_WORLD))
SH_WRAP(void, shmem_sync_all, (void), (), SH_COLLECTIVE(SYNC, 0, team_sync),
        SH_DETAILS(.team = SHMEM_TEAM_WORLD))
SH_WRAP(int, shmem_team_sync, (shmem_team_t team), (team), SH_COLLECTIVE(SYNC, 0, team_sync),
        SH_DETAILS(TEAM))
SH_WRAP(void, shmem_barrier, (int PE_start, int logPE_stride, int PE_size, long *pSync),
        (PE_start, logPE_stride, PE_size, pSync), SH_COLLECTIVE(BARRIER, 0, barrier),
        SH_DETAILS(ACTIVE_SET(BARRIER)))
SH_WRAP(void, shmem_sync, (int PE_start, int logPE_stride, int PE_size, long *pSync),
        (PE_start, logPE_stride, PE_size, pSync), SH_COLLECTIVE(SYNC, 0, sync),
        SH_DETAILS(ACTIVE_SET(BARRIER)))
/* clang-format on */
