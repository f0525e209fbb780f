/* The C11 type-generic routines. Part of shmem.h. */
#ifndef SHMEM_SYMHEAP_GENERICS_H
#define SHMEM_SYMHEAP_GENERICS_H

#include "arguments.h"

/* clang-format off */
#define SHMEM_SYMHEAP_CASE(name, T, prefix, suffix) , T: prefix##name##suffix
#define SHMEM_SYMHEAP_SELECT(types, prefix, suffix, pointer) \
    _Generic(*(pointer) SHMEM_SYMHEAP##types##_TYPES(SHMEM_SYMHEAP_CASE, prefix, suffix))

/* The forms of a call, by which argument gives the type. */
#define SHMEM_SYMHEAP_PLAIN(types, suffix, pointer, ...) \
    SHMEM_SYMHEAP_SELECT(types, shmem_, suffix, pointer)(pointer, __VA_ARGS__)
#define SHMEM_SYMHEAP_ON_CTX(types, suffix, ctx, pointer, ...) \
    SHMEM_SYMHEAP_SELECT(types, shmem_ctx_, suffix, pointer)(ctx, pointer, __VA_ARGS__)
#define SHMEM_SYMHEAP_ON_TEAM(types, suffix, team, pointer, ...) \
    SHMEM_SYMHEAP_SELECT(types, shmem_, suffix, pointer)(team, pointer, __VA_ARGS__)
#define SHMEM_SYMHEAP_UNSURE(types, suffix, first, ...) \
    SHMEM_SYMHEAP_EITHER_ON(types, suffix, first, \
        SHMEM_SYMHEAP_IF_CTX(first, SHMEM_SYMHEAP_LIKE_FIRST(__VA_ARGS__), first)) \
        (first, __VA_ARGS__)
#define SHMEM_SYMHEAP_EITHER_ON(types, suffix, first, pointer) \
    SHMEM_SYMHEAP_IF_CTX(first, SHMEM_SYMHEAP_SELECT(types, shmem_ctx_, suffix, pointer), \
                         SHMEM_SYMHEAP_SELECT(types, shmem_, suffix, pointer))
#define SHMEM_SYMHEAP_IF_CTX(first, yes, no) \
    _Generic((first), shmem_ctx_t: yes, void *: yes, int: yes, default: no)

/* A routine of `count` arguments that may take a context before them. One piece more than that
 * means a context, unless the first argument's type must tell it from a compound literal. */
#define SHMEM_SYMHEAP_EITHER(count, types, suffix, ...) \
    SHMEM_SYMHEAP_BY_COUNT(count, SHMEM_SYMHEAP_PLAIN, \
        SHMEM_SYMHEAP_IF_LITERAL(SHMEM_SYMHEAP_UNSURE, SHMEM_SYMHEAP_ON_CTX, __VA_ARGS__, ~), \
        SHMEM_SYMHEAP_UNSURE, __VA_ARGS__)(types, suffix, __VA_ARGS__)

#define shmem_p(...) SHMEM_SYMHEAP_EITHER(3, _RMA_DISTINCT, _p, __VA_ARGS__)
#define shmem_g(...) SHMEM_SYMHEAP_EITHER(2, _RMA_DISTINCT, _g, __VA_ARGS__)
#define shmem_put(...) SHMEM_SYMHEAP_EITHER(4, _RMA_DISTINCT, _put, __VA_ARGS__)
#define shmem_put_nbi(...) SHMEM_SYMHEAP_EITHER(4, _RMA_DISTINCT, _put_nbi, __VA_ARGS__)
#define shmem_get(...) SHMEM_SYMHEAP_EITHER(4, _RMA_DISTINCT, _get, __VA_ARGS__)
#define shmem_get_nbi(...) SHMEM_SYMHEAP_EITHER(4, _RMA_DISTINCT, _get_nbi, __VA_ARGS__)
#define shmem_put_signal(...) SHMEM_SYMHEAP_EITHER(7, _RMA_DISTINCT, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) \
    SHMEM_SYMHEAP_EITHER(7, _RMA_DISTINCT, _put_signal_nbi, __VA_ARGS__)
#define shmem_iput(...) SHMEM_SYMHEAP_EITHER(6, _RMA_DISTINCT, _iput, __VA_ARGS__)
#define shmem_iget(...) SHMEM_SYMHEAP_EITHER(6, _RMA_DISTINCT, _iget, __VA_ARGS__)
#define shmem_ibput(...) SHMEM_SYMHEAP_EITHER(7, _RMA_DISTINCT, _ibput, __VA_ARGS__)
#define shmem_ibget(...) SHMEM_SYMHEAP_EITHER(7, _RMA_DISTINCT, _ibget, __VA_ARGS__)

#define shmem_atomic_fetch(...) \
    SHMEM_SYMHEAP_EITHER(2, _EXTENDED_AMO_DISTINCT, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) \
    SHMEM_SYMHEAP_EITHER(3, _EXTENDED_AMO_DISTINCT, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) \
    SHMEM_SYMHEAP_EITHER(3, _EXTENDED_AMO_DISTINCT, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) \
    SHMEM_SYMHEAP_EITHER(3, _EXTENDED_AMO_DISTINCT, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) \
    SHMEM_SYMHEAP_EITHER(4, _EXTENDED_AMO_DISTINCT, _atomic_swap_nbi, __VA_ARGS__)

#define shmem_atomic_compare_swap(...) \
    SHMEM_SYMHEAP_EITHER(4, _AMO_DISTINCT, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) \
    SHMEM_SYMHEAP_EITHER(5, _AMO_DISTINCT, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) \
    SHMEM_SYMHEAP_EITHER(2, _AMO_DISTINCT, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) \
    SHMEM_SYMHEAP_EITHER(3, _AMO_DISTINCT, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) SHMEM_SYMHEAP_EITHER(2, _AMO_DISTINCT, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) \
    SHMEM_SYMHEAP_EITHER(3, _AMO_DISTINCT, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) \
    SHMEM_SYMHEAP_EITHER(4, _AMO_DISTINCT, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_add(...) SHMEM_SYMHEAP_EITHER(3, _AMO_DISTINCT, _atomic_add, __VA_ARGS__)

#define shmem_atomic_fetch_and(...) \
    SHMEM_SYMHEAP_EITHER(3, _BITWISE_AMO_DISTINCT, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) \
    SHMEM_SYMHEAP_EITHER(4, _BITWISE_AMO_DISTINCT, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_and(...) \
    SHMEM_SYMHEAP_EITHER(3, _BITWISE_AMO_DISTINCT, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) \
    SHMEM_SYMHEAP_EITHER(3, _BITWISE_AMO_DISTINCT, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) \
    SHMEM_SYMHEAP_EITHER(4, _BITWISE_AMO_DISTINCT, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) SHMEM_SYMHEAP_EITHER(3, _BITWISE_AMO_DISTINCT, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) \
    SHMEM_SYMHEAP_EITHER(3, _BITWISE_AMO_DISTINCT, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) \
    SHMEM_SYMHEAP_EITHER(4, _BITWISE_AMO_DISTINCT, _atomic_fetch_xor_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) \
    SHMEM_SYMHEAP_EITHER(3, _BITWISE_AMO_DISTINCT, _atomic_xor, __VA_ARGS__)

#define shmem_wait_until(...) SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _wait_until, __VA_ARGS__)
#define shmem_test(...) SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _test, __VA_ARGS__)

#define shmem_wait_until_all(...) SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) \
    SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) \
    SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) \
    SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) \
    SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test_all(...) SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _test_all, __VA_ARGS__)
#define shmem_test_any(...) SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _test_any, __VA_ARGS__)
#define shmem_test_some(...) SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) \
    SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) \
    SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) \
    SHMEM_SYMHEAP_PLAIN(_WAIT_DISTINCT, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) SHMEM_SYMHEAP_ON_TEAM(_RMA_DISTINCT, _broadcast, __VA_ARGS__)
#define shmem_collect(...) SHMEM_SYMHEAP_ON_TEAM(_RMA_DISTINCT, _collect, __VA_ARGS__)
#define shmem_fcollect(...) SHMEM_SYMHEAP_ON_TEAM(_RMA_DISTINCT, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) SHMEM_SYMHEAP_ON_TEAM(_RMA_DISTINCT, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) SHMEM_SYMHEAP_ON_TEAM(_RMA_DISTINCT, _alltoalls, __VA_ARGS__)

#define shmem_and_reduce(...) \
    SHMEM_SYMHEAP_ON_TEAM(_BITWISE_REDUCE_DISTINCT, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) \
    SHMEM_SYMHEAP_ON_TEAM(_BITWISE_REDUCE_DISTINCT, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) \
    SHMEM_SYMHEAP_ON_TEAM(_BITWISE_REDUCE_DISTINCT, _xor_reduce, __VA_ARGS__)

#define shmem_max_reduce(...) SHMEM_SYMHEAP_ON_TEAM(_RMA_DISTINCT, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) SHMEM_SYMHEAP_ON_TEAM(_RMA_DISTINCT, _min_reduce, __VA_ARGS__)

#define shmem_sum_reduce(...) SHMEM_SYMHEAP_ON_TEAM(_ARITHMETIC_DISTINCT, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) \
    SHMEM_SYMHEAP_ON_TEAM(_ARITHMETIC_DISTINCT, _prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) SHMEM_SYMHEAP_ON_TEAM(_ARITHMETIC_DISTINCT, _sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) SHMEM_SYMHEAP_ON_TEAM(_ARITHMETIC_DISTINCT, _sum_exscan, __VA_ARGS__)

#define shmem_cswap(...) SHMEM_SYMHEAP_PLAIN(_OLD_AMO, _cswap, __VA_ARGS__)
#define shmem_finc(...) SHMEM_SYMHEAP_PLAIN(_OLD_AMO, _finc, __VA_ARGS__)
#define shmem_inc(...) SHMEM_SYMHEAP_PLAIN(_OLD_AMO, _inc, __VA_ARGS__)
#define shmem_fadd(...) SHMEM_SYMHEAP_PLAIN(_OLD_AMO, _fadd, __VA_ARGS__)
#define shmem_add(...) SHMEM_SYMHEAP_PLAIN(_OLD_AMO, _add, __VA_ARGS__)

#define shmem_fetch(...) SHMEM_SYMHEAP_PLAIN(_OLD_EXTENDED_AMO, _fetch, __VA_ARGS__)
#define shmem_set(...) SHMEM_SYMHEAP_PLAIN(_OLD_EXTENDED_AMO, _set, __VA_ARGS__)
#define shmem_swap(...) SHMEM_SYMHEAP_PLAIN(_OLD_EXTENDED_AMO, _swap, __VA_ARGS__)

/* These are functions too, and must expand to themselves where a profiler defines them. */
#define SHMEM_SYMHEAP_SIGNAL(plain, on_ctx, first, ...) \
    SHMEM_SYMHEAP_BY_COUNT(2, plain, SHMEM_SYMHEAP_IF_CTX(first, on_ctx, plain), \
        SHMEM_SYMHEAP_IF_CTX(first, on_ctx, plain), __VA_ARGS__)(first, __VA_ARGS__)
#define shmem_signal_add(...) \
    SHMEM_SYMHEAP_SIGNAL(shmem_signal_add, shmem_ctx_signal_add, __VA_ARGS__)
#define shmem_signal_set(...) \
    SHMEM_SYMHEAP_SIGNAL(shmem_signal_set, shmem_ctx_signal_set, __VA_ARGS__)
#define shmem_sync(...) \
    SHMEM_SYMHEAP_BY_COUNT(3, shmem_team_sync, shmem_sync, shmem_sync, __VA_ARGS__)(__VA_ARGS__)
/* clang-format on */

#endif
