/* The non-blocking collectives: their families, which are like those of families.h, their
 * declarations and their generic forms. Part of shmemx.h. */
#ifndef SHMEM_SYMHEAP_REQUESTS_H
#define SHMEM_SYMHEAP_REQUESTS_H

typedef struct shmemx_req *shmemx_req_h;
#define SHMEMX_REQ_INVALID SHMEM_SYMHEAP_HANDLE(shmemx_req_h, 0)

/* clang-format off */
#define SHMEM_SYMHEAP_COLLECTIVES_NB(name, T, F) \
    F(int, name##_broadcast_nb, broadcast_nb, \
      (shmem_team_t team, T *dest, const T *source, size_t nelems, int PE_root, \
       shmemx_req_h *request), (team, dest, source, nelems, PE_root, request)) \
    F(int, name##_alltoall_nb, alltoall_nb, \
      (shmem_team_t team, T *dest, const T *source, size_t nelems, shmemx_req_h *request), \
      (team, dest, source, nelems, request))

#define SHMEM_SYMHEAP_UNTYPED_COLLECTIVES_NB(F) \
    F(int, broadcastmem_nb, broadcast_nb, \
      (shmem_team_t team, void *dest, const void *source, size_t nelems, int PE_root, \
       shmemx_req_h *request), (team, dest, source, nelems, PE_root, request)) \
    F(int, alltoallmem_nb, alltoall_nb, \
      (shmem_team_t team, void *dest, const void *source, size_t nelems, shmemx_req_h *request), \
      (team, dest, source, nelems, request))

#define SHMEM_SYMHEAP_BITWISE_REDUCE_NB(name, T, F) \
    F(int, name##_and_reduce_nb, and_reduce_nb, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce, shmemx_req_h *request), \
      (team, dest, source, nreduce, request)) \
    F(int, name##_or_reduce_nb, or_reduce_nb, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce, shmemx_req_h *request), \
      (team, dest, source, nreduce, request)) \
    F(int, name##_xor_reduce_nb, xor_reduce_nb, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce, shmemx_req_h *request), \
      (team, dest, source, nreduce, request))

#define SHMEM_SYMHEAP_ORDER_REDUCE_NB(name, T, F) \
    F(int, name##_max_reduce_nb, max_reduce_nb, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce, shmemx_req_h *request), \
      (team, dest, source, nreduce, request)) \
    F(int, name##_min_reduce_nb, min_reduce_nb, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce, shmemx_req_h *request), \
      (team, dest, source, nreduce, request))

#define SHMEM_SYMHEAP_ARITHMETIC_REDUCE_NB(name, T, F) \
    F(int, name##_sum_reduce_nb, sum_reduce_nb, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce, shmemx_req_h *request), \
      (team, dest, source, nreduce, request)) \
    F(int, name##_prod_reduce_nb, prod_reduce_nb, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce, shmemx_req_h *request), \
      (team, dest, source, nreduce, request))

#define SHMEM_SYMHEAP_REQUEST_ROUTINES(F) \
    SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_COLLECTIVES_NB, F) \
    SHMEM_SYMHEAP_UNTYPED_COLLECTIVES_NB(F) \
    SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(SHMEM_SYMHEAP_BITWISE_REDUCE_NB, F) \
    SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_ORDER_REDUCE_NB, F) \
    SHMEM_SYMHEAP_ARITHMETIC_TYPES(SHMEM_SYMHEAP_ARITHMETIC_REDUCE_NB, F) \
    F(int, team_sync_nb, sync_nb, (shmem_team_t team, shmemx_req_h *request), (team, request)) \
    F(int, req_test, none, (shmemx_req_h *request), (request)) \
    F(int, req_wait, none, (shmemx_req_h *request), (request))

#define SHMEM_SYMHEAP_EXTENSION(result, name, generic, parameters, arguments) \
    SHMEM_SYMHEAP_API result shmemx_##name parameters;
#define SHMEM_SYMHEAP_PROFILED_EXTENSION(result, name, generic, parameters, arguments) \
    SHMEM_SYMHEAP_API result pshmemx_##name parameters;

#ifdef __cplusplus
extern "C" {
#endif
SHMEM_SYMHEAP_REQUEST_ROUTINES(SHMEM_SYMHEAP_EXTENSION)
#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L

#define SHMEM_SYMHEAP_OVERLOAD_NB(result, name, generic, parameters, arguments) \
    SHMEM_SYMHEAP_INLINE result shmemx_##generic parameters \
    { \
        return shmemx_##name arguments; \
    }

extern "C++" {
SHMEM_SYMHEAP_RMA_DISTINCT_TYPES(SHMEM_SYMHEAP_COLLECTIVES_NB, SHMEM_SYMHEAP_OVERLOAD_NB)
SHMEM_SYMHEAP_BITWISE_REDUCE_DISTINCT_TYPES(SHMEM_SYMHEAP_BITWISE_REDUCE_NB,
                                            SHMEM_SYMHEAP_OVERLOAD_NB)
SHMEM_SYMHEAP_RMA_DISTINCT_TYPES(SHMEM_SYMHEAP_ORDER_REDUCE_NB, SHMEM_SYMHEAP_OVERLOAD_NB)
SHMEM_SYMHEAP_ARITHMETIC_DISTINCT_TYPES(SHMEM_SYMHEAP_ARITHMETIC_REDUCE_NB,
                                        SHMEM_SYMHEAP_OVERLOAD_NB)
}

#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

#define SHMEM_SYMHEAP_START(types, suffix, team, pointer, ...) \
    SHMEM_SYMHEAP_SELECT(types, shmemx_, suffix, pointer)(team, pointer, __VA_ARGS__)

#define shmemx_broadcast_nb(...) SHMEM_SYMHEAP_START(_RMA_DISTINCT, _broadcast_nb, __VA_ARGS__)
#define shmemx_alltoall_nb(...) SHMEM_SYMHEAP_START(_RMA_DISTINCT, _alltoall_nb, __VA_ARGS__)
#define shmemx_and_reduce_nb(...) \
    SHMEM_SYMHEAP_START(_BITWISE_REDUCE_DISTINCT, _and_reduce_nb, __VA_ARGS__)
#define shmemx_or_reduce_nb(...) \
    SHMEM_SYMHEAP_START(_BITWISE_REDUCE_DISTINCT, _or_reduce_nb, __VA_ARGS__)
#define shmemx_xor_reduce_nb(...) \
    SHMEM_SYMHEAP_START(_BITWISE_REDUCE_DISTINCT, _xor_reduce_nb, __VA_ARGS__)
#define shmemx_max_reduce_nb(...) SHMEM_SYMHEAP_START(_RMA_DISTINCT, _max_reduce_nb, __VA_ARGS__)
#define shmemx_min_reduce_nb(...) SHMEM_SYMHEAP_START(_RMA_DISTINCT, _min_reduce_nb, __VA_ARGS__)
#define shmemx_sum_reduce_nb(...) \
    SHMEM_SYMHEAP_START(_ARITHMETIC_DISTINCT, _sum_reduce_nb, __VA_ARGS__)
#define shmemx_prod_reduce_nb(...) \
    SHMEM_SYMHEAP_START(_ARITHMETIC_DISTINCT, _prod_reduce_nb, __VA_ARGS__)

#endif
/* clang-format on */

#endif
