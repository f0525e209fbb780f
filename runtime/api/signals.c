/* Signalling operations. */
#include "base/polling.h"
#include "runtime/api/export.h"
#include "runtime/condition.h"
#include "runtime/transfer.h"

SH_INLINE struct sh_atomic signal_update(const char *routine, int sig_op, uint64_t signal)
{
    if (SH_UNLIKELY(sig_op != SHMEM_SIGNAL_SET && sig_op != SHMEM_SIGNAL_ADD))
        sh_die(routine, "%d is no signal operator; use SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
               sig_op);
    return (struct sh_atomic){sig_op == SHMEM_SIGNAL_SET ? SH_ATOMIC_SET : SH_ATOMIC_ADD,
                              sizeof signal, signal, 0};
}

static __attribute__((noinline)) void put_signal(void *dest, const void *source, size_t bytes,
                                                 uint64_t *sig_addr, uint64_t signal, int sig_op,
                                                 int pe, enum sh_net_mode mode,
                                                 struct sh_context *context, const char *routine)
{
    sh_put_signal(routine, context, dest, source, bytes, sig_addr,
                  signal_update(routine, sig_op, signal), pe, mode);
}

/* clang-format off */
#define PUT_SIGNAL(name, T, size, mode) \
    SH_API_ON_CONTEXT(void, name, \
        (T *dest, const T *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, \
         int pe), \
        put_signal(dest, source, sh_bytes_of(nelems, size), sig_addr, signal, sig_op, pe, mode, \
                   context, SH_ROUTINE))

#define BOTH_MODES(put, T, size) \
    PUT_SIGNAL(put##_signal, T, size, SH_NET_BLOCKING) \
    PUT_SIGNAL(put##_signal_nbi, T, size, SH_NET_NONBLOCKING)
#define TYPED(name, T, unused) BOTH_MODES(name##_put, T, sizeof(T))
#define SIZED(bits, unused) BOTH_MODES(put##bits, void, bits / 8)

#define SIGNAL(name, sig_op) \
    SH_API_ON_CONTEXT(void, name, (uint64_t *sig_addr, uint64_t signal, int pe), \
        sh_update(SH_ROUTINE, context, sig_addr, signal_update(SH_ROUTINE, sig_op, signal), pe))

SHMEM_SYMHEAP_RMA_TYPES(TYPED, 0)
SHMEM_SYMHEAP_RMA_SIZES(SIZED, 0)
BOTH_MODES(putmem, void, 1)
SIGNAL(signal_add, SHMEM_SIGNAL_ADD)
SIGNAL(signal_set, SHMEM_SIGNAL_SET)

SH_API(uint64_t, shmem_signal_fetch, (const uint64_t *sig_addr))
/* clang-format on */
{
    sh_require_init(SH_ROUTINE);
    sh_refuse_device(SH_ROUTINE, "sig_addr", sig_addr);
    /* Programs poll with this routine. */
    sh_contexts_release_updates();
    sh_polling_after_failed_test();
    /* Acquires, so that the payload is visible once its signal is. */
    return __atomic_load_n(sig_addr, __ATOMIC_ACQUIRE);
}

SH_API(uint64_t, shmem_signal_wait_until, (uint64_t * sig_addr, int cmp, uint64_t cmp_value))
{
    uint64_t seen;
    sh_condition_one(&(struct sh_conditions){.routine = SH_ROUTINE,
                                             .block = true,
                                             .width = sizeof seen,
                                             .cmp = cmp,
                                             .variables = sig_addr,
                                             .count = 1,
                                             .values = &cmp_value},
                     &seen);
    return seen;
}
