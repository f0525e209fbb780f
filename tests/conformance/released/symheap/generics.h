/* The C11 type-generic routines. Part of shmem.h. */
#ifndef SHMEM_SYMHEAP_GENERICS_H
#define SHMEM_SYMHEAP_GENERICS_H

/* clang-format off */
#define SHMEM_SYMHEAP_CASE(name, T, prefix, suffix) , T: prefix##name##suffix
#define SHMEM_SYMHEAP_SELECT(types, prefix, suffix, pointer) \
    _Generic(*(pointer) SHMEM_SYMHEAP_##types##_TYPES(SHMEM_SYMHEAP_CASE, prefix, suffix))

/* The forms of a call, by which argument gives the type. */
#define SHMEM_SYMHEAP_PLAIN(types, suffix, pointer, ...) \
    SHMEM_SYMHEAP_SELECT(types, shmem_, suffix, pointer)(pointer, __VA_ARGS__)
#define SHMEM_SYMHEAP_ON_CTX(types, suffix, ctx, pointer, ...) \
    SHMEM_SYMHEAP_SELECT(types, shmem_ctx_, suffix, pointer)(ctx, pointer, __VA_ARGS__)
#define SHMEM_SYMHEAP_ON_TEAM(types, suffix, team, pointer, ...) \
    SHMEM_SYMHEAP_SELECT(types, shmem_, suffix, pointer)(team, pointer, __VA_ARGS__)

/* _IF_OVER_n(arguments, yes, no, 0) gives `yes` for n + 1 arguments and `no` for n. */
#define SHMEM_SYMHEAP_IF_OVER_2(a, b, c, choice, ...) choice
#define SHMEM_SYMHEAP_IF_OVER_3(a, b, c, d, choice, ...) choice
#define SHMEM_SYMHEAP_IF_OVER_4(a, b, c, d, e, choice, ...) choice
#define SHMEM_SYMHEAP_IF_OVER_5(a, b, c, d, e, f, choice, ...) choice
#define SHMEM_SYMHEAP_IF_OVER_6(a, b, c, d, e, f, g, choice, ...) choice
#define SHMEM_SYMHEAP_IF_OVER_7(a, b, c, d, e, f, g, h, choice, ...) choice

/* A routine of `count` arguments that may take a context before them. */
#define SHMEM_SYMHEAP_EITHER(count, types, suffix, ...) \
    SHMEM_SYMHEAP_IF_OVER_##count(__VA_ARGS__, SHMEM_SYMHEAP_ON_CTX, SHMEM_SYMHEAP_PLAIN, 0) \
        (types, suffix, __VA_ARGS__)

#define shmem_p(...) SHMEM_SYMHEAP_EITHER(3, RMA_DISTINCT, _p, __VA_ARGS__)
#define shmem_g(...) SHMEM_SYMHEAP_EITHER(2, RMA_DISTINCT, _g, __VA_ARGS__)
#define shmem_put(...) SHMEM_SYMHEAP_EITHER(4, RMA_DISTINCT, _put, __VA_ARGS__)
#define shmem_put_nbi(...) SHMEM_SYMHEAP_EITHER(4, RMA_DISTINCT, _put_nbi, __VA_ARGS__)
#define shmem_get(...) SHMEM_SYMHEAP_EITHER(4, RMA_DISTINCT, _get, __VA_ARGS__)
#define shmem_get_nbi(...) SHMEM_SYMHEAP_EITHER(4, RMA_DISTINCT, _get_nbi, __VA_ARGS__)
#define shmem_put_signal(...) SHMEM_SYMHEAP_EITHER(7, RMA_DISTINCT, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) \
    SHMEM_SYMHEAP_EITHER(7, RMA_DISTINCT, _put_signal_nbi, __VA_ARGS__)
#define shmem_iput(...) SHMEM_SYMHEAP_EITHER(6, RMA_DISTINCT, _iput, __VA_ARGS__)
#define shmem_iget(...) SHMEM_SYMHEAP_EITHER(6, RMA_DISTINCT, _iget, __VA_ARGS__)
#define shmem_ibput(...) SHMEM_SYMHEAP_EITHER(7, RMA_DISTINCT, _ibput, __VA_ARGS__)
#define shmem_ibget(...) SHMEM_SYMHEAP_EITHER(7, RMA_DISTINCT, _ibget, __VA_ARGS__)

#define shmem_atomic_fetch(...) \
    SHMEM_SYMHEAP_EITHER(2, EXTENDED_AMO_DISTINCT, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) \
    SHMEM_SYMHEAP_EITHER(3, EXTENDED_AMO_DISTINCT, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) \
    SHMEM_SYMHEAP_EITHER(3, EXTENDED_AMO_DISTINCT, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) \
    SHMEM_SYMHEAP_EITHER(3, EXTENDED_AMO_DISTINCT, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) \
    SHMEM_SYMHEAP_EITHER(4, EXTENDED_AMO_DISTINCT, _atomic_swap_nbi, __VA_ARGS__)

#define shmem_atomic_compare_swap(...) \
    SHMEM_SYMHEAP_EITHER(4, AMO_DISTINCT, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) \
    SHMEM_SYMHEAP_EITHER(5, AMO_DISTINCT, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) \
    SHMEM_SYMHEAP_EITHER(2, AMO_DISTINCT, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) \
    SHMEM_SYMHEAP_EITHER(3, AMO_DISTINCT, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) SHMEM_SYMHEAP_EITHER(2, AMO_DISTINCT, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) \
    SHMEM_SYMHEAP_EITHER(3, AMO_DISTINCT, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) \
    SHMEM_SYMHEAP_EITHER(4, AMO_DISTINCT, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_add(...) SHMEM_SYMHEAP_EITHER(3, AMO_DISTINCT, _atomic_add, __VA_ARGS__)

#define shmem_atomic_fetch_and(...) \
    SHMEM_SYMHEAP_EITHER(3, BITWISE_AMO_DISTINCT, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) \
    SHMEM_SYMHEAP_EITHER(4, BITWISE_AMO_DISTINCT, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_and(...) \
    SHMEM_SYMHEAP_EITHER(3, BITWISE_AMO_DISTINCT, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) \
    SHMEM_SYMHEAP_EITHER(3, BITWISE_AMO_DISTINCT, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) \
    SHMEM_SYMHEAP_EITHER(4, BITWISE_AMO_DISTINCT, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) SHMEM_SYMHEAP_EITHER(3, BITWISE_AMO_DISTINCT, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) \
    SHMEM_SYMHEAP_EITHER(3, BITWISE_AMO_DISTINCT, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) \
    SHMEM_SYMHEAP_EITHER(4, BITWISE_AMO_DISTINCT, _atomic_fetch_xor_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) \
    SHMEM_SYMHEAP_EITHER(3, BITWISE_AMO_DISTINCT, _atomic_xor, __VA_ARGS__)

#define shmem_wait_until(...) SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _wait_until, __VA_ARGS__)
#define shmem_test(...) SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _test, __VA_ARGS__)

#define shmem_wait_until_all(...) SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) \
    SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) \
    SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) \
    SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test_all(...) SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _test_all, __VA_ARGS__)
#define shmem_test_any(...) SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _test_any, __VA_ARGS__)
#define shmem_test_some(...) SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) \
    SHMEM_SYMHEAP_PLAIN(WAIT_DISTINCT, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) SHMEM_SYMHEAP_ON_TEAM(RMA_DISTINCT, _broadcast, __VA_ARGS__)
#define shmem_collect(...) SHMEM_SYMHEAP_ON_TEAM(RMA_DISTINCT, _collect, __VA_ARGS__)
#define shmem_fcollect(...) SHMEM_SYMHEAP_ON_TEAM(RMA_DISTINCT, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) SHMEM_SYMHEAP_ON_TEAM(RMA_DISTINCT, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) SHMEM_SYMHEAP_ON_TEAM(RMA_DISTINCT, _alltoalls, __VA_ARGS__)

#define shmem_and_reduce(...) \
    SHMEM_SYMHEAP_ON_TEAM(BITWISE_REDUCE_DISTINCT, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) SHMEM_SYMHEAP_ON_TEAM(BITWISE_REDUCE_DISTINCT, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) \
    SHMEM_SYMHEAP_ON_TEAM(BITWISE_REDUCE_DISTINCT, _xor_reduce, __VA_ARGS__)

#define shmem_max_reduce(...) SHMEM_SYMHEAP_ON_TEAM(RMA_DISTINCT, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) SHMEM_SYMHEAP_ON_TEAM(RMA_DISTINCT, _min_reduce, __VA_ARGS__)

#define shmem_sum_reduce(...) SHMEM_SYMHEAP_ON_TEAM(ARITHMETIC_DISTINCT, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) SHMEM_SYMHEAP_ON_TEAM(ARITHMETIC_DISTINCT, _prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) SHMEM_SYMHEAP_ON_TEAM(ARITHMETIC_DISTINCT, _sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) SHMEM_SYMHEAP_ON_TEAM(ARITHMETIC_DISTINCT, _sum_exscan, __VA_ARGS__)

#define shmem_cswap(...) SHMEM_SYMHEAP_PLAIN(OLD_AMO, _cswap, __VA_ARGS__)
#define shmem_finc(...) SHMEM_SYMHEAP_PLAIN(OLD_AMO, _finc, __VA_ARGS__)
#define shmem_inc(...) SHMEM_SYMHEAP_PLAIN(OLD_AMO, _inc, __VA_ARGS__)
#define shmem_fadd(...) SHMEM_SYMHEAP_PLAIN(OLD_AMO, _fadd, __VA_ARGS__)
#define shmem_add(...) SHMEM_SYMHEAP_PLAIN(OLD_AMO, _add, __VA_ARGS__)

#define shmem_fetch(...) SHMEM_SYMHEAP_PLAIN(OLD_EXTENDED_AMO, _fetch, __VA_ARGS__)
#define shmem_set(...) SHMEM_SYMHEAP_PLAIN(OLD_EXTENDED_AMO, _set, __VA_ARGS__)
#define shmem_swap(...) SHMEM_SYMHEAP_PLAIN(OLD_EXTENDED_AMO, _swap, __VA_ARGS__)

/* These are functions too; the count of arguments tells which is meant. */
#define shmem_signal_add(...) \
    SHMEM_SYMHEAP_IF_OVER_3(__VA_ARGS__, shmem_ctx_signal_add, shmem_signal_add, 0)(__VA_ARGS__)
#define shmem_signal_set(...) \
    SHMEM_SYMHEAP_IF_OVER_3(__VA_ARGS__, shmem_ctx_signal_set, shmem_signal_set, 0)(__VA_ARGS__)
#define shmem_sync(...) \
    SHMEM_SYMHEAP_IF_OVER_3(__VA_ARGS__, shmem_sync, 0, 0, shmem_team_sync, 0)(__VA_ARGS__)
/* clang-format on */

#endif
