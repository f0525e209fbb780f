/* The type-generic routines as C++ overloads. Part of shmem.h. */
#ifndef SHMEM_SYMHEAP_OVERLOADS_H
#define SHMEM_SYMHEAP_OVERLOADS_H

/* Tools must see the program's own line as the caller. GCC refuses always_inline in a function with
 * another target, so where it does not inline an overload, it is made to jump to the routine. */
#if defined(__clang__)
#define SHMEM_SYMHEAP_INLINE inline __attribute__((__always_inline__, __artificial__))
#elif defined(__NO_INLINE__)
#define SHMEM_SYMHEAP_INLINE inline __attribute__((__artificial__, __optimize__("O2")))
#else
#define SHMEM_SYMHEAP_INLINE inline __attribute__((__artificial__))
#endif

/* Templates, so that they may share a name and signature with a C function. */
#define SHMEM_SYMHEAP_OVERLOAD(result, name, generic, parameters, arguments)  \
    template <int = 0> SHMEM_SYMHEAP_INLINE result shmem_##generic parameters \
    {                                                                         \
        return shmem_##name arguments;                                        \
    }
#define SHMEM_SYMHEAP_OVERLOAD_BOTH(result, name, generic, parameters, arguments)                 \
    template <int = 0> SHMEM_SYMHEAP_INLINE result shmem_##generic parameters                     \
    {                                                                                             \
        return shmem_##name arguments;                                                            \
    }                                                                                             \
    SHMEM_SYMHEAP_INLINE result shmem_##generic(shmem_ctx_t ctx, SHMEM_SYMHEAP_UNWRAP parameters) \
    {                                                                                             \
        return shmem_ctx_##name(ctx, SHMEM_SYMHEAP_UNWRAP arguments);                             \
    }
#define SHMEM_SYMHEAP_OVERLOAD_OLD(result, name, generic, parameters, arguments)    \
    template <int = 0>                                                              \
    SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_INLINE result shmem_##generic parameters \
    {                                                                               \
        return shmem_##name arguments;                                              \
    }
#define SHMEM_SYMHEAP_OVERLOAD_VOLATILE(result, name, generic, parameters, arguments)     \
    template <int = 0>                                                                    \
    SHMEM_SYMHEAP_INLINE result shmem_##generic(volatile SHMEM_SYMHEAP_UNWRAP parameters) \
    {                                                                                     \
        return shmem_symheap_##name arguments;                                            \
    }

/* clang-format off */
extern "C++" {
SHMEM_SYMHEAP_RMA_DISTINCT_TYPES(SHMEM_SYMHEAP_RMA, SHMEM_SYMHEAP_OVERLOAD_BOTH)
SHMEM_SYMHEAP_EXTENDED_AMO_DISTINCT_TYPES(SHMEM_SYMHEAP_EXTENDED_AMO, SHMEM_SYMHEAP_OVERLOAD_BOTH)
SHMEM_SYMHEAP_AMO_DISTINCT_TYPES(SHMEM_SYMHEAP_AMO, SHMEM_SYMHEAP_OVERLOAD_BOTH)
SHMEM_SYMHEAP_BITWISE_AMO_DISTINCT_TYPES(SHMEM_SYMHEAP_BITWISE_AMO, SHMEM_SYMHEAP_OVERLOAD_BOTH)
SHMEM_SYMHEAP_WAIT_DISTINCT_TYPES(SHMEM_SYMHEAP_WAIT, SHMEM_SYMHEAP_OVERLOAD)
SHMEM_SYMHEAP_WAIT_DISTINCT_TYPES(SHMEM_SYMHEAP_WAIT, SHMEM_SYMHEAP_OVERLOAD_VOLATILE)
SHMEM_SYMHEAP_WAIT_DISTINCT_TYPES(SHMEM_SYMHEAP_WAIT_ARRAY, SHMEM_SYMHEAP_OVERLOAD)
SHMEM_SYMHEAP_RMA_DISTINCT_TYPES(SHMEM_SYMHEAP_COLLECTIVES, SHMEM_SYMHEAP_OVERLOAD)
SHMEM_SYMHEAP_BITWISE_REDUCE_DISTINCT_TYPES(SHMEM_SYMHEAP_BITWISE_REDUCE, SHMEM_SYMHEAP_OVERLOAD)
SHMEM_SYMHEAP_RMA_DISTINCT_TYPES(SHMEM_SYMHEAP_ORDER_REDUCE, SHMEM_SYMHEAP_OVERLOAD)
SHMEM_SYMHEAP_ARITHMETIC_DISTINCT_TYPES(SHMEM_SYMHEAP_ARITHMETIC_REDUCE, SHMEM_SYMHEAP_OVERLOAD)

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
SHMEM_SYMHEAP_OLD_AMO_TYPES(SHMEM_SYMHEAP_OLD_AMO, SHMEM_SYMHEAP_OVERLOAD_OLD)
SHMEM_SYMHEAP_OLD_EXTENDED_AMO_TYPES(SHMEM_SYMHEAP_OLD_EXTENDED_AMO, SHMEM_SYMHEAP_OVERLOAD_OLD)
#pragma GCC diagnostic pop

SHMEM_SYMHEAP_OVERLOAD(int, team_sync, sync, (shmem_team_t team), (team))
SHMEM_SYMHEAP_OVERLOAD(void, ctx_signal_add, signal_add,
    (shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t signal, int pe), (ctx, sig_addr, signal, pe))
SHMEM_SYMHEAP_OVERLOAD(void, ctx_signal_set, signal_set,
    (shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t signal, int pe), (ctx, sig_addr, signal, pe))
}
/* clang-format on */

#endif
