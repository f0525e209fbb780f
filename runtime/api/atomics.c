/* Atomic memory operations. */
#include "runtime/api/export.h"
#include "runtime/transfer.h"

/* clang-format off */
#define BITS(T, value) sh_word_read(&(T){value}, sizeof(T))
#define OPERATION(op, T, value, compare) \
    ((struct sh_atomic){SH_ATOMIC_##op, sizeof(T), BITS(T, value), BITS(T, compare)})

/* The bodies, which the deprecated names share. */
#define UPDATE(context, op, T, value) \
    sh_update(SH_ROUTINE, context, dest, OPERATION(op, T, value, 0), pe)
#define RETURN_FETCHED(context, op, T, word, value, compare) \
    T fetched; \
    sh_word_write(&fetched, sizeof(T), \
        sh_fetch(SH_ROUTINE, context, (void *)word, OPERATION(op, T, value, compare), pe)); \
    return fetched

#define FETCHING(name, T, parameters, op, word, value, compare) \
    SH_API_ON_CONTEXT(T, name, parameters, RETURN_FETCHED(context, op, T, word, value, compare)) \
    SH_API_ON_CONTEXT(void, name##_nbi, (T *fetch, SHMEM_SYMHEAP_UNWRAP parameters), \
        sh_fetch_nbi(SH_ROUTINE, context, fetch, (void *)word, \
                     OPERATION(op, T, value, compare), pe))

/* An operation with one operand, with and without its result. */
#define BINARY(plain, fetching, T, plain_op, fetching_op) \
    SH_API_ON_CONTEXT(void, plain, (T *dest, T value, int pe), \
        UPDATE(context, plain_op, T, value)) \
    FETCHING(fetching, T, (T *dest, T value, int pe), fetching_op, dest, value, 0)

#define EXTENDED(name, T, unused) \
    FETCHING(name##_atomic_fetch, T, (const T *source, int pe), FETCH, source, 0, 0) \
    BINARY(name##_atomic_set, name##_atomic_swap, T, SET, SWAP)

#define STANDARD(name, T, unused) \
    FETCHING(name##_atomic_compare_swap, T, (T *dest, T cond, T value, int pe), COMPARE_SWAP, \
             dest, value, cond) \
    FETCHING(name##_atomic_fetch_inc, T, (T *dest, int pe), ADD, dest, 1, 0) \
    SH_API_ON_CONTEXT(void, name##_atomic_inc, (T *dest, int pe), UPDATE(context, ADD, T, 1)) \
    BINARY(name##_atomic_add, name##_atomic_fetch_add, T, ADD, ADD)

#define BITWISE(name, T, unused) \
    BINARY(name##_atomic_and, name##_atomic_fetch_and, T, AND, AND) \
    BINARY(name##_atomic_or, name##_atomic_fetch_or, T, OR, OR) \
    BINARY(name##_atomic_xor, name##_atomic_fetch_xor, T, XOR, XOR)

#define OLD_EXTENDED(name, T, context) \
    SH_API(T, shmem_##name##_fetch, (const T *source, int pe)) \
        { RETURN_FETCHED(context, FETCH, T, source, 0, 0); } \
    SH_API(void, shmem_##name##_set, (T *dest, T value, int pe)) \
        { UPDATE(context, SET, T, value); } \
    SH_API(T, shmem_##name##_swap, (T *dest, T value, int pe)) \
        { RETURN_FETCHED(context, SWAP, T, dest, value, 0); }

#define OLD_STANDARD(name, T, context) \
    SH_API(T, shmem_##name##_cswap, (T *dest, T cond, T value, int pe)) \
        { RETURN_FETCHED(context, COMPARE_SWAP, T, dest, value, cond); } \
    SH_API(T, shmem_##name##_finc, (T *dest, int pe)) \
        { RETURN_FETCHED(context, ADD, T, dest, 1, 0); } \
    SH_API(void, shmem_##name##_inc, (T *dest, int pe)) \
        { UPDATE(context, ADD, T, 1); } \
    SH_API(T, shmem_##name##_fadd, (T *dest, T value, int pe)) \
        { RETURN_FETCHED(context, ADD, T, dest, value, 0); } \
    SH_API(void, shmem_##name##_add, (T *dest, T value, int pe)) \
        { UPDATE(context, ADD, T, value); }

SHMEM_SYMHEAP_EXTENDED_AMO_TYPES(EXTENDED, 0)
SHMEM_SYMHEAP_AMO_TYPES(STANDARD, 0)
SHMEM_SYMHEAP_BITWISE_AMO_TYPES(BITWISE, 0)
SHMEM_SYMHEAP_OLD_EXTENDED_AMO_TYPES(OLD_EXTENDED, &sh_default_context)
SHMEM_SYMHEAP_OLD_AMO_TYPES(OLD_STANDARD, &sh_default_context)
/* clang-format on */

SH_API(long, shmem_swap, (long *dest, long value, int pe))
{
    RETURN_FETCHED(&sh_default_context, SWAP, long, dest, value, 0);
}
