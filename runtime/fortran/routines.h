/* The routines of OpenSHMEM 1.4's Fortran interface, as C sees them, for the library and the tools.
 * Every argument comes by reference. The lengths of CHARACTER arguments follow the others.
 * A family calls X(result, name, (parameters), (arguments), generic name, type of the data). */
#ifndef SH_RUNTIME_FORTRAN_ROUTINES_H
#define SH_RUNTIME_FORTRAN_ROUTINES_H

#include "runtime/coll/kernels.h"

#include <shmem.h>

/* Starts the definition of a routine, under the names that compilers give it: with one underscore,
 * and with two. Weak, so that a program's own my_pe does not clash with a static library's. */
#define SH_FORTRAN(result, name, parameters)                                                   \
    result name##_ parameters __attribute__((weak, visibility("default")));                    \
    result name##__ parameters __attribute__((weak, visibility("default"), alias(#name "_"))); \
    result name##_ parameters

typedef int32_t sh_integer, sh_logical; /* of the default kind; shmem.fh refuses any other */
typedef void *sh_cray_pointer;

enum {
    SH_FORTRAN_WORD = 4,       /* the bytes that shpalloc counts in */
    SH_FORTRAN_SYNC_SIZE = 128 /* as in shmem.fh */
};

/* clang-format off */
#define SH_FORTRAN_INTEGER_TYPES(F, ...) \
    F(int4, int32_t, __VA_ARGS__) \
    F(int8, int64_t, __VA_ARGS__)

#define SH_FORTRAN_WORD_TYPES(F, ...) \
    SH_FORTRAN_INTEGER_TYPES(F, __VA_ARGS__) \
    F(real4, float, __VA_ARGS__) \
    F(real8, double, __VA_ARGS__)

#define SH_FORTRAN_ORDERED_TYPES(F, ...) \
    SH_FORTRAN_WORD_TYPES(F, __VA_ARGS__) \
    F(real16, sh_real16, __VA_ARGS__)

#define SH_FORTRAN_ARITHMETIC_TYPES(F, ...) \
    SH_FORTRAN_ORDERED_TYPES(F, __VA_ARGS__) \
    F(comp4, shmem_symheap_complexf, __VA_ARGS__) \
    F(comp8, shmem_symheap_complexd, __VA_ARGS__)

#define SH_FORTRAN_TRANSFER_TYPES(F, ...) \
    F(complex, shmem_symheap_complexf, __VA_ARGS__) \
    F(double, double, __VA_ARGS__) \
    F(integer, sh_integer, __VA_ARGS__) \
    F(logical, sh_logical, __VA_ARGS__) \
    F(real, float, __VA_ARGS__)

/* Unlike C's, the 8 of shmem_put8 counts bytes. */
#define SH_FORTRAN_COLLECTIVE_SIZES(F, ...) \
    F(4, int32_t, __VA_ARGS__) \
    F(8, int64_t, __VA_ARGS__) \
    F(32, int32_t, __VA_ARGS__) \
    F(64, int64_t, __VA_ARGS__)

#define SH_FORTRAN_TRANSFER_SIZES(F, ...) \
    SH_FORTRAN_COLLECTIVE_SIZES(F, __VA_ARGS__) \
    F(128, shmem_symheap_complexd, __VA_ARGS__)

#define SH_FORTRAN_QUERIES(X) \
    X(sh_integer, shmem_my_pe, (void), (), me, void) \
    X(sh_integer, my_pe, (void), (), me, void) \
    X(sh_integer, shmem_n_pes, (void), (), npes, void) \
    X(sh_integer, num_pes, (void), (), npes, void) \
    X(sh_logical, shmem_pe_accessible, (const sh_integer *pe), (pe), pe_accessible, void) \
    X(sh_logical, shmem_addr_accessible, (const void *addr, const sh_integer *pe), (addr, pe), \
      addr_accessible, void) \
    X(sh_cray_pointer, shmem_ptr, (const void *dest, const sh_integer *pe), (dest, pe), ptr, void)

#define SH_FORTRAN_CACHE_PAIR(X, whole, line) \
    X(void, whole, (void), (), cache, void) \
    X(void, line, (void *dest), (dest), cache_line, void)
#define SH_FORTRAN_CACHES(X) \
    SH_FORTRAN_CACHE_PAIR(X, shmem_set_cache_inv, shmem_set_cache_line_inv) \
    SH_FORTRAN_CACHE_PAIR(X, shmem_clear_cache_inv, shmem_clear_cache_line_inv) \
    SH_FORTRAN_CACHE_PAIR(X, shmem_udcflush, shmem_udcflush_line)

/* Of shpalloc and shpclmove, and of shpdeallc. */
#define SH_FORTRAN_RESIZE_PARAMETERS \
    (sh_cray_pointer *addr, const sh_integer *length, sh_integer *errcode, const sh_integer *abort)
#define SH_FORTRAN_FREE_PARAMETERS \
    (const sh_cray_pointer *addr, sh_integer *errcode, const sh_integer *abort)

/* Puts and gets. Their data is void, as Fortran need not align it as C would. */
#define SH_FORTRAN_BLOCK(X, name, generic, T) \
    X(void, name, \
      (void *dest, const void *source, const sh_integer *nelems, const sh_integer *pe), \
      (dest, source, nelems, pe), generic, T)
#define SH_FORTRAN_CONTIGUOUS(X, put_name, get_name, T) \
    SH_FORTRAN_BLOCK(X, put_name, put, T) \
    SH_FORTRAN_BLOCK(X, get_name, get, T) \
    SH_FORTRAN_BLOCK(X, put_name##_nbi, put_nbi, T) \
    SH_FORTRAN_BLOCK(X, get_name##_nbi, get_nbi, T)
#define SH_FORTRAN_STRIDED(X, name, generic, T) \
    X(void, name, \
      (void *dest, const void *source, const sh_integer *dst, const sh_integer *sst, \
       const sh_integer *nelems, const sh_integer *pe), \
      (dest, source, dst, sst, nelems, pe), generic, T)
#define SH_FORTRAN_TYPED_TRANSFERS(type, T, X) \
    SH_FORTRAN_CONTIGUOUS(X, shmem_##type##_put, shmem_##type##_get, T) \
    SH_FORTRAN_STRIDED(X, shmem_##type##_iput, iput, T) \
    SH_FORTRAN_STRIDED(X, shmem_##type##_iget, iget, T)
#define SH_FORTRAN_SIZED_TRANSFERS(size, T, X) \
    SH_FORTRAN_CONTIGUOUS(X, shmem_put##size, shmem_get##size, T) \
    SH_FORTRAN_STRIDED(X, shmem_iput##size, iput, T) \
    SH_FORTRAN_STRIDED(X, shmem_iget##size, iget, T)

#define SH_FORTRAN_TRANSFERS(X) \
    SH_FORTRAN_TRANSFER_TYPES(SH_FORTRAN_TYPED_TRANSFERS, X) \
    SH_FORTRAN_TRANSFER_SIZES(SH_FORTRAN_SIZED_TRANSFERS, X) \
    SH_FORTRAN_CONTIGUOUS(X, shmem_character_put, shmem_character_get, char) \
    SH_FORTRAN_CONTIGUOUS(X, shmem_putmem, shmem_getmem, char) \
    SH_FORTRAN_BLOCK(X, shmem_put, put, int64_t)

/* Atomics. */
#define SH_FORTRAN_WITH_VALUE(X, result, name, generic, T) \
    X(result, name, (T *dest, const T *value, const sh_integer *pe), (dest, value, pe), generic, T)
#define SH_FORTRAN_WORD_ATOMICS(type, T, X) \
    X(T, shmem_##type##_fetch, (T *source, const sh_integer *pe), (source, pe), fetch, T) \
    SH_FORTRAN_WITH_VALUE(X, void, shmem_##type##_set, set, T) \
    SH_FORTRAN_WITH_VALUE(X, T, shmem_##type##_swap, swap, T)
#define SH_FORTRAN_INTEGER_ATOMICS(type, T, X) \
    X(T, shmem_##type##_cswap, (T *dest, const T *cond, const T *value, const sh_integer *pe), \
      (dest, cond, value, pe), cswap, T) \
    X(T, shmem_##type##_finc, (T *dest, const sh_integer *pe), (dest, pe), finc, T) \
    X(void, shmem_##type##_inc, (T *dest, const sh_integer *pe), (dest, pe), inc, T) \
    SH_FORTRAN_WITH_VALUE(X, T, shmem_##type##_fadd, fadd, T) \
    SH_FORTRAN_WITH_VALUE(X, void, shmem_##type##_add, add, T)

#define SH_FORTRAN_ATOMICS(X) \
    SH_FORTRAN_WORD_TYPES(SH_FORTRAN_WORD_ATOMICS, X) \
    SH_FORTRAN_INTEGER_TYPES(SH_FORTRAN_INTEGER_ATOMICS, X) \
    SH_FORTRAN_WITH_VALUE(X, sh_integer, shmem_swap, swap, sh_integer)

/* Waits and ordering. */
#define SH_FORTRAN_WAIT_PAIR(X, name, T) \
    X(void, name, (T *ivar, const T *cmp_value), (ivar, cmp_value), wait, T) \
    X(void, name##_until, (T *ivar, const sh_integer *cmp, const T *cmp_value), \
      (ivar, cmp, cmp_value), wait_until, T)
#define SH_FORTRAN_TYPED_WAITS(type, T, X) SH_FORTRAN_WAIT_PAIR(X, shmem_##type##_wait, T)

#define SH_FORTRAN_WAITS(X) \
    SH_FORTRAN_INTEGER_TYPES(SH_FORTRAN_TYPED_WAITS, X) \
    SH_FORTRAN_WAIT_PAIR(X, shmem_wait, sh_integer) \
    X(void, shmem_fence, (void), (), fence, void) \
    X(void, shmem_quiet, (void), (), quiet, void)

#define SH_FORTRAN_LOCKS(X) \
    X(void, shmem_set_lock, (uint32_t *lock), (lock), set_lock, uint32_t) \
    X(sh_integer, shmem_test_lock, (uint32_t *lock), (lock), test_lock, uint32_t) \
    X(void, shmem_clear_lock, (uint32_t *lock), (lock), clear_lock, uint32_t)

/* Collectives on an active set. */
#define SH_FORTRAN_SET_PARAMETERS \
    const sh_integer *PE_start, const sh_integer *logPE_stride, const sh_integer *PE_size
#define SH_FORTRAN_ON_SET(X, name, parameters, arguments, generic, T) \
    X(void, name, \
      (void *dest, const void *source, SHMEM_SYMHEAP_UNWRAP parameters, \
       SH_FORTRAN_SET_PARAMETERS, sh_integer *pSync), \
      (dest, source, SHMEM_SYMHEAP_UNWRAP arguments, PE_start, logPE_stride, PE_size, pSync), \
      generic, T)
#define SH_FORTRAN_GATHERING(size, T, X) \
    SH_FORTRAN_ON_SET(X, shmem_broadcast##size, \
        (const sh_integer *nelems, const sh_integer *PE_root), (nelems, PE_root), broadcast, T) \
    SH_FORTRAN_ON_SET(X, shmem_collect##size, (const sh_integer *nelems), (nelems), collect, T) \
    SH_FORTRAN_ON_SET(X, shmem_fcollect##size, (const sh_integer *nelems), (nelems), fcollect, T)
#define SH_FORTRAN_EXCHANGING(bits, X) \
    SH_FORTRAN_ON_SET(X, shmem_alltoall##bits, (const sh_integer *nelems), (nelems), alltoall, \
        int##bits##_t) \
    SH_FORTRAN_ON_SET(X, shmem_alltoalls##bits, \
        (const sh_integer *dst, const sh_integer *sst, const sh_integer *nelems), \
        (dst, sst, nelems), alltoalls, int##bits##_t)

#define SH_FORTRAN_COLLECTIVES(X) \
    X(void, shmem_barrier, (SH_FORTRAN_SET_PARAMETERS, sh_integer *pSync), \
      (PE_start, logPE_stride, PE_size, pSync), barrier, void) \
    SH_FORTRAN_COLLECTIVE_SIZES(SH_FORTRAN_GATHERING, X) \
    SHMEM_SYMHEAP_ACTIVE_SET_SIZES(SH_FORTRAN_EXCHANGING, X)

/* A reduction's generic name is its operation. */
#define SH_FORTRAN_TO_ALL(type, T, X, operation) \
    X(void, shmem_##type##_##operation##_to_all, \
      (void *dest, const void *source, const sh_integer *nreduce, SH_FORTRAN_SET_PARAMETERS, \
       void *pWrk, sh_integer *pSync), \
      (dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync), operation, T)

#define SH_FORTRAN_REDUCTIONS(X) \
    SH_FORTRAN_INTEGER_TYPES(SH_FORTRAN_TO_ALL, X, and) \
    SH_FORTRAN_INTEGER_TYPES(SH_FORTRAN_TO_ALL, X, or) \
    SH_FORTRAN_INTEGER_TYPES(SH_FORTRAN_TO_ALL, X, xor) \
    SH_FORTRAN_ORDERED_TYPES(SH_FORTRAN_TO_ALL, X, max) \
    SH_FORTRAN_ORDERED_TYPES(SH_FORTRAN_TO_ALL, X, min) \
    SH_FORTRAN_ARITHMETIC_TYPES(SH_FORTRAN_TO_ALL, X, sum) \
    SH_FORTRAN_ARITHMETIC_TYPES(SH_FORTRAN_TO_ALL, X, prod)
/* clang-format on */

#endif
