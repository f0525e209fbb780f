/* The signatures of each family of routines, for one type or size. A list calls
 *     F(result, name without "shmem_", generic name, (parameters), (arguments))
 * for each routine. Part of shmem.h; not for programs to use. */
#ifndef SHMEM_SYMHEAP_FAMILIES_H
#define SHMEM_SYMHEAP_FAMILIES_H

#define SHMEM_SYMHEAP_UNWRAP(...) __VA_ARGS__

/* clang-format off */
/* Families in which each routine also has a form with a context. */
#define SHMEM_SYMHEAP_RMA(name, T, F) \
    F(void, name##_p, p, (T *dest, T value, int pe), (dest, value, pe)) \
    F(T, name##_g, g, (const T *source, int pe), (source, pe)) \
    F(void, name##_put, put, (T *dest, const T *source, size_t nelems, int pe), \
      (dest, source, nelems, pe)) \
    F(void, name##_put_nbi, put_nbi, (T *dest, const T *source, size_t nelems, int pe), \
      (dest, source, nelems, pe)) \
    F(void, name##_get, get, (T *dest, const T *source, size_t nelems, int pe), \
      (dest, source, nelems, pe)) \
    F(void, name##_get_nbi, get_nbi, (T *dest, const T *source, size_t nelems, int pe), \
      (dest, source, nelems, pe)) \
    F(void, name##_put_signal, put_signal, \
      (T *dest, const T *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, \
       int pe), (dest, source, nelems, sig_addr, signal, sig_op, pe)) \
    F(void, name##_put_signal_nbi, put_signal_nbi, \
      (T *dest, const T *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, \
       int pe), (dest, source, nelems, sig_addr, signal, sig_op, pe)) \
    F(void, name##_iput, iput, \
      (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
      (dest, source, dst, sst, nelems, pe)) \
    F(void, name##_iget, iget, \
      (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
      (dest, source, dst, sst, nelems, pe)) \
    F(void, name##_ibput, ibput, \
      (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, \
       int pe), (dest, source, dst, sst, bsize, nblocks, pe)) \
    F(void, name##_ibget, ibget, \
      (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, \
       int pe), (dest, source, dst, sst, bsize, nblocks, pe))

/* `bits` is a size, or mem. */
#define SHMEM_SYMHEAP_UNTYPED_RMA(bits, F) \
    F(void, put##bits, none, (void *dest, const void *source, size_t nelems, int pe), \
      (dest, source, nelems, pe)) \
    F(void, put##bits##_nbi, none, (void *dest, const void *source, size_t nelems, int pe), \
      (dest, source, nelems, pe)) \
    F(void, get##bits, none, (void *dest, const void *source, size_t nelems, int pe), \
      (dest, source, nelems, pe)) \
    F(void, get##bits##_nbi, none, (void *dest, const void *source, size_t nelems, int pe), \
      (dest, source, nelems, pe)) \
    F(void, put##bits##_signal, none, \
      (void *dest, const void *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, \
       int sig_op, int pe), (dest, source, nelems, sig_addr, signal, sig_op, pe)) \
    F(void, put##bits##_signal_nbi, none, \
      (void *dest, const void *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, \
       int sig_op, int pe), (dest, source, nelems, sig_addr, signal, sig_op, pe))

#define SHMEM_SYMHEAP_UNTYPED_STRIDED_RMA(bits, F) \
    F(void, iput##bits, none, \
      (void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
      (dest, source, dst, sst, nelems, pe)) \
    F(void, iget##bits, none, \
      (void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
      (dest, source, dst, sst, nelems, pe)) \
    F(void, ibput##bits, none, \
      (void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, \
       size_t nblocks, int pe), (dest, source, dst, sst, bsize, nblocks, pe)) \
    F(void, ibget##bits, none, \
      (void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, \
       size_t nblocks, int pe), (dest, source, dst, sst, bsize, nblocks, pe))

#define SHMEM_SYMHEAP_EXTENDED_AMO(name, T, F) \
    F(T, name##_atomic_fetch, atomic_fetch, (const T *source, int pe), (source, pe)) \
    F(void, name##_atomic_fetch_nbi, atomic_fetch_nbi, (T *fetch, const T *source, int pe), \
      (fetch, source, pe)) \
    F(void, name##_atomic_set, atomic_set, (T *dest, T value, int pe), (dest, value, pe)) \
    F(T, name##_atomic_swap, atomic_swap, (T *dest, T value, int pe), (dest, value, pe)) \
    F(void, name##_atomic_swap_nbi, atomic_swap_nbi, (T *fetch, T *dest, T value, int pe), \
      (fetch, dest, value, pe))

#define SHMEM_SYMHEAP_AMO(name, T, F) \
    F(T, name##_atomic_compare_swap, atomic_compare_swap, (T *dest, T cond, T value, int pe), \
      (dest, cond, value, pe)) \
    F(void, name##_atomic_compare_swap_nbi, atomic_compare_swap_nbi, \
      (T *fetch, T *dest, T cond, T value, int pe), (fetch, dest, cond, value, pe)) \
    F(T, name##_atomic_fetch_inc, atomic_fetch_inc, (T *dest, int pe), (dest, pe)) \
    F(void, name##_atomic_fetch_inc_nbi, atomic_fetch_inc_nbi, (T *fetch, T *dest, int pe), \
      (fetch, dest, pe)) \
    F(void, name##_atomic_inc, atomic_inc, (T *dest, int pe), (dest, pe)) \
    F(T, name##_atomic_fetch_add, atomic_fetch_add, (T *dest, T value, int pe), \
      (dest, value, pe)) \
    F(void, name##_atomic_fetch_add_nbi, atomic_fetch_add_nbi, \
      (T *fetch, T *dest, T value, int pe), (fetch, dest, value, pe)) \
    F(void, name##_atomic_add, atomic_add, (T *dest, T value, int pe), (dest, value, pe))

#define SHMEM_SYMHEAP_BITWISE_AMO(name, T, F) \
    F(T, name##_atomic_fetch_and, atomic_fetch_and, (T *dest, T value, int pe), \
      (dest, value, pe)) \
    F(void, name##_atomic_fetch_and_nbi, atomic_fetch_and_nbi, \
      (T *fetch, T *dest, T value, int pe), (fetch, dest, value, pe)) \
    F(void, name##_atomic_and, atomic_and, (T *dest, T value, int pe), (dest, value, pe)) \
    F(T, name##_atomic_fetch_or, atomic_fetch_or, (T *dest, T value, int pe), (dest, value, pe)) \
    F(void, name##_atomic_fetch_or_nbi, atomic_fetch_or_nbi, \
      (T *fetch, T *dest, T value, int pe), (fetch, dest, value, pe)) \
    F(void, name##_atomic_or, atomic_or, (T *dest, T value, int pe), (dest, value, pe)) \
    F(T, name##_atomic_fetch_xor, atomic_fetch_xor, (T *dest, T value, int pe), \
      (dest, value, pe)) \
    F(void, name##_atomic_fetch_xor_nbi, atomic_fetch_xor_nbi, \
      (T *fetch, T *dest, T value, int pe), (fetch, dest, value, pe)) \
    F(void, name##_atomic_xor, atomic_xor, (T *dest, T value, int pe), (dest, value, pe))

/* Families with no context. */
#define SHMEM_SYMHEAP_WAIT(name, T, F) \
    F(void, name##_wait_until, wait_until, (T *ivar, int cmp, T cmp_value), \
      (ivar, cmp, cmp_value)) \
    F(int, name##_test, test, (T *ivar, int cmp, T cmp_value), (ivar, cmp, cmp_value))

#define SHMEM_SYMHEAP_WAIT_ARRAY(name, T, F) \
    F(void, name##_wait_until_all, wait_until_all, \
      (T *ivars, size_t nelems, const int *status, int cmp, T cmp_value), \
      (ivars, nelems, status, cmp, cmp_value)) \
    F(size_t, name##_wait_until_any, wait_until_any, \
      (T *ivars, size_t nelems, const int *status, int cmp, T cmp_value), \
      (ivars, nelems, status, cmp, cmp_value)) \
    F(size_t, name##_wait_until_some, wait_until_some, \
      (T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, T cmp_value), \
      (ivars, nelems, indices, status, cmp, cmp_value)) \
    F(void, name##_wait_until_all_vector, wait_until_all_vector, \
      (T *ivars, size_t nelems, const int *status, int cmp, const T *cmp_values), \
      (ivars, nelems, status, cmp, cmp_values)) \
    F(size_t, name##_wait_until_any_vector, wait_until_any_vector, \
      (T *ivars, size_t nelems, const int *status, int cmp, const T *cmp_values), \
      (ivars, nelems, status, cmp, cmp_values)) \
    F(size_t, name##_wait_until_some_vector, wait_until_some_vector, \
      (T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, \
       const T *cmp_values), (ivars, nelems, indices, status, cmp, cmp_values)) \
    F(int, name##_test_all, test_all, \
      (T *ivars, size_t nelems, const int *status, int cmp, T cmp_value), \
      (ivars, nelems, status, cmp, cmp_value)) \
    F(size_t, name##_test_any, test_any, \
      (T *ivars, size_t nelems, const int *status, int cmp, T cmp_value), \
      (ivars, nelems, status, cmp, cmp_value)) \
    F(size_t, name##_test_some, test_some, \
      (T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, T cmp_value), \
      (ivars, nelems, indices, status, cmp, cmp_value)) \
    F(int, name##_test_all_vector, test_all_vector, \
      (T *ivars, size_t nelems, const int *status, int cmp, const T *cmp_values), \
      (ivars, nelems, status, cmp, cmp_values)) \
    F(size_t, name##_test_any_vector, test_any_vector, \
      (T *ivars, size_t nelems, const int *status, int cmp, const T *cmp_values), \
      (ivars, nelems, status, cmp, cmp_values)) \
    F(size_t, name##_test_some_vector, test_some_vector, \
      (T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, \
       const T *cmp_values), (ivars, nelems, indices, status, cmp, cmp_values))

#define SHMEM_SYMHEAP_COLLECTIVES(name, T, F) \
    F(int, name##_broadcast, broadcast, \
      (shmem_team_t team, T *dest, const T *source, size_t nelems, int PE_root), \
      (team, dest, source, nelems, PE_root)) \
    F(int, name##_collect, collect, (shmem_team_t team, T *dest, const T *source, size_t nelems), \
      (team, dest, source, nelems)) \
    F(int, name##_fcollect, fcollect, \
      (shmem_team_t team, T *dest, const T *source, size_t nelems), (team, dest, source, nelems)) \
    F(int, name##_alltoall, alltoall, \
      (shmem_team_t team, T *dest, const T *source, size_t nelems), (team, dest, source, nelems)) \
    F(int, name##_alltoalls, alltoalls, \
      (shmem_team_t team, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, \
       size_t nelems), (team, dest, source, dst, sst, nelems))

#define SHMEM_SYMHEAP_BITWISE_REDUCE(name, T, F) \
    F(int, name##_and_reduce, and_reduce, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce), \
      (team, dest, source, nreduce)) \
    F(int, name##_or_reduce, or_reduce, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce), \
      (team, dest, source, nreduce)) \
    F(int, name##_xor_reduce, xor_reduce, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce), \
      (team, dest, source, nreduce))

#define SHMEM_SYMHEAP_ORDER_REDUCE(name, T, F) \
    F(int, name##_max_reduce, max_reduce, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce), \
      (team, dest, source, nreduce)) \
    F(int, name##_min_reduce, min_reduce, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce), \
      (team, dest, source, nreduce))

#define SHMEM_SYMHEAP_ARITHMETIC_REDUCE(name, T, F) \
    F(int, name##_sum_reduce, sum_reduce, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce), \
      (team, dest, source, nreduce)) \
    F(int, name##_prod_reduce, prod_reduce, \
      (shmem_team_t team, T *dest, const T *source, size_t nreduce), \
      (team, dest, source, nreduce)) \
    F(int, name##_sum_inscan, sum_inscan, \
      (shmem_team_t team, T *dest, const T *source, size_t nelems), (team, dest, source, nelems)) \
    F(int, name##_sum_exscan, sum_exscan, \
      (shmem_team_t team, T *dest, const T *source, size_t nelems), (team, dest, source, nelems))

/* Deprecated families. */
#define SHMEM_SYMHEAP_OLD_AMO(name, T, F) \
    F(T, name##_cswap, cswap, (T *dest, T cond, T value, int pe), (dest, cond, value, pe)) \
    F(T, name##_finc, finc, (T *dest, int pe), (dest, pe)) \
    F(void, name##_inc, inc, (T *dest, int pe), (dest, pe)) \
    F(T, name##_fadd, fadd, (T *dest, T value, int pe), (dest, value, pe)) \
    F(void, name##_add, add, (T *dest, T value, int pe), (dest, value, pe))

#define SHMEM_SYMHEAP_OLD_EXTENDED_AMO(name, T, F) \
    F(T, name##_fetch, fetch, (const T *source, int pe), (source, pe)) \
    F(void, name##_set, set, (T *dest, T value, int pe), (dest, value, pe)) \
    F(T, name##_swap, swap, (T *dest, T value, int pe), (dest, value, pe))

#define SHMEM_SYMHEAP_OLD_WAIT(name, T, F) \
    F(void, name##_wait, wait, (T *ivar, T cmp_value), (ivar, cmp_value))

#define SHMEM_SYMHEAP_BITWISE_TO_ALL(name, T, F) \
    F(void, name##_and_to_all, and_to_all, \
      (T *dest, const T *source, int nreduce, int PE_start, int logPE_stride, int PE_size, \
       T *pWrk, long *pSync), \
      (dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)) \
    F(void, name##_or_to_all, or_to_all, \
      (T *dest, const T *source, int nreduce, int PE_start, int logPE_stride, int PE_size, \
       T *pWrk, long *pSync), \
      (dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)) \
    F(void, name##_xor_to_all, xor_to_all, \
      (T *dest, const T *source, int nreduce, int PE_start, int logPE_stride, int PE_size, \
       T *pWrk, long *pSync), \
      (dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync))

#define SHMEM_SYMHEAP_ORDER_TO_ALL(name, T, F) \
    F(void, name##_max_to_all, max_to_all, \
      (T *dest, const T *source, int nreduce, int PE_start, int logPE_stride, int PE_size, \
       T *pWrk, long *pSync), \
      (dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)) \
    F(void, name##_min_to_all, min_to_all, \
      (T *dest, const T *source, int nreduce, int PE_start, int logPE_stride, int PE_size, \
       T *pWrk, long *pSync), \
      (dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync))

#define SHMEM_SYMHEAP_ARITHMETIC_TO_ALL(name, T, F) \
    F(void, name##_sum_to_all, sum_to_all, \
      (T *dest, const T *source, int nreduce, int PE_start, int logPE_stride, int PE_size, \
       T *pWrk, long *pSync), \
      (dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync)) \
    F(void, name##_prod_to_all, prod_to_all, \
      (T *dest, const T *source, int nreduce, int PE_start, int logPE_stride, int PE_size, \
       T *pWrk, long *pSync), \
      (dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync))

#define SHMEM_SYMHEAP_ACTIVE_SET_COLLECTIVES(bits, F) \
    F(void, broadcast##bits, none, \
      (void *dest, const void *source, size_t nelems, int PE_root, int PE_start, \
       int logPE_stride, int PE_size, long *pSync), \
      (dest, source, nelems, PE_root, PE_start, logPE_stride, PE_size, pSync)) \
    F(void, collect##bits, none, \
      (void *dest, const void *source, size_t nelems, int PE_start, int logPE_stride, \
       int PE_size, long *pSync), (dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)) \
    F(void, fcollect##bits, none, \
      (void *dest, const void *source, size_t nelems, int PE_start, int logPE_stride, \
       int PE_size, long *pSync), (dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)) \
    F(void, alltoall##bits, none, \
      (void *dest, const void *source, size_t nelems, int PE_start, int logPE_stride, \
       int PE_size, long *pSync), (dest, source, nelems, PE_start, logPE_stride, PE_size, pSync)) \
    F(void, alltoalls##bits, none, \
      (void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, \
       int PE_start, int logPE_stride, int PE_size, long *pSync), \
      (dest, source, dst, sst, nelems, PE_start, logPE_stride, PE_size, pSync))

/* clang-format on */

#endif
