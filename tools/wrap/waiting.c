/* Waits, tests, ordering and locks. */
#include "tools/wrap/wrap.h"

/* clang-format off */
#define LOOKS(call_kind, words, which) \
    SH_TRAITS_AND(call_kind, sizeof *words, .type = SH_TYPE_OF(*words), .awaits = SH_AWAITS_##which)
#define WAIT_FOR(which, words, length, operator, ...) \
    LOOKS(WAIT, words, which), .dest = words, .count = length, \
    SH_DETAILS(.comparison = operator, .is_signed = (__typeof__(*words))-1 < 1, __VA_ARGS__)
#define TEST_OF(which, words, length) LOOKS(TEST, words, which), .dest = words, .count = length
#define WAIT_FOR_ARRAY(which, ...) WAIT_FOR(which, ivars, nelems, cmp, .status = status, __VA_ARGS__)
#define TEST_OF_ARRAY(which, ...) \
    TEST_OF(which, ivars, nelems), SH_DETAILS(.status = status, __VA_ARGS__)
#define SCALAR .values = &cmp_value
#define VECTOR .values = cmp_values, .has_vector = true
#define INDICES .indices = indices, .has_indices = true

/* The traits and the call's fields, by the routine's generic name. */
#define AS_wait WAIT_FOR(ALL, ivar, 1, SHMEM_CMP_NE, .values = &cmp_value)
#define AS_wait_until WAIT_FOR(ALL, ivar, 1, cmp, .values = &cmp_value)
#define AS_signal_wait_until WAIT_FOR(ALL, sig_addr, 1, cmp, .values = &cmp_value)
#define AS_wait_until_all WAIT_FOR_ARRAY(ALL, SCALAR)
#define AS_wait_until_any WAIT_FOR_ARRAY(ANY, SCALAR)
#define AS_wait_until_some WAIT_FOR_ARRAY(SOME, SCALAR, INDICES)
#define AS_wait_until_all_vector WAIT_FOR_ARRAY(ALL, VECTOR)
#define AS_wait_until_any_vector WAIT_FOR_ARRAY(ANY, VECTOR)
#define AS_wait_until_some_vector WAIT_FOR_ARRAY(SOME, VECTOR, INDICES)
#define AS_test TEST_OF(ALL, ivar, 1)
#define AS_signal_fetch TEST_OF(NOTHING, sig_addr, 1)
#define AS_test_all TEST_OF_ARRAY(ALL, SCALAR)
#define AS_test_any TEST_OF_ARRAY(ANY, SCALAR)
#define AS_test_some TEST_OF_ARRAY(SOME, SCALAR, INDICES)
#define AS_test_all_vector TEST_OF_ARRAY(ALL, VECTOR)
#define AS_test_any_vector TEST_OF_ARRAY(ANY, VECTOR)
#define AS_test_some_vector TEST_OF_ARRAY(SOME, VECTOR, INDICES)

#define WAITING(result, stem, generic, signature, arguments) \
    SH_WRAP(result, shmem_##stem, signature, arguments, AS_##generic)

SHMEM_SYMHEAP_WAIT_TYPES(SHMEM_SYMHEAP_WAIT, WAITING)
SHMEM_SYMHEAP_WAIT_TYPES(SHMEM_SYMHEAP_WAIT_ARRAY, WAITING)
SHMEM_SYMHEAP_OLD_INTEGER_TYPES(SHMEM_SYMHEAP_OLD_WAIT, WAITING)
WAITING(void, wait, wait, (long *ivar, long cmp_value), (ivar, cmp_value))
WAITING(void, wait_until, wait_until, (long *ivar, int cmp, long cmp_value), (ivar, cmp, cmp_value))
WAITING(uint64_t, signal_wait_until, signal_wait_until,
        (uint64_t *sig_addr, int cmp, uint64_t cmp_value), (sig_addr, cmp, cmp_value))
WAITING(uint64_t, signal_fetch, signal_fetch, (const uint64_t *sig_addr), (sig_addr))

SH_WRAP(void, shmem_fence, (void), (), SH_TRAITS(FENCE, 0), .ctx = SHMEM_CTX_DEFAULT)
SH_WRAP(void, shmem_ctx_fence, (shmem_ctx_t ctx), (ctx), SH_TRAITS(FENCE, 0), .ctx = ctx)
SH_WRAP(void, shmem_quiet, (void), (), SH_TRAITS(QUIET, 0), .ctx = SHMEM_CTX_DEFAULT)
SH_WRAP(void, shmem_ctx_quiet, (shmem_ctx_t ctx), (ctx), SH_TRAITS(QUIET, 0), .ctx = ctx)
SH_WRAP_BOTH(void, pe_quiet, (const int *target_pes, size_t npes), (target_pes, npes),
             SH_TRAITS(QUIET, 0), .count = npes, SH_DETAILS(.pes = target_pes))

SH_WRAP(void, shmem_set_lock, (long *lock), (lock), SH_TRAITS(SET_LOCK, 0), .dest = lock)
SH_WRAP(int, shmem_test_lock, (long *lock), (lock), SH_TRAITS(TEST_LOCK, 0), .dest = lock)
SH_WRAP(void, shmem_clear_lock, (long *lock), (lock), SH_TRAITS(CLEAR_LOCK, 0), .dest = lock)
/* clang-format on */
