#include "tools/instrument/atomics.h"

/* A fence lends its order to relaxed operations, so from the first one on they all count. */
static bool has_fenced;

static bool counts(int order, int other_way)
{
    order &= 0xff; /* the rest are hints */
    return (order != __ATOMIC_RELAXED && order != other_way) ||
           __atomic_load_n(&has_fenced, __ATOMIC_RELAXED);
}

void sh_before_atomic_write(const volatile void *word, int order)
{
    if (sh_detector->release && counts(order, __ATOMIC_ACQUIRE))
        sh_detector->release(word);
}

void sh_after_atomic_read(const volatile void *word, int order)
{
    if (sh_detector->acquire && counts(order, __ATOMIC_RELEASE))
        sh_detector->acquire(word);
}

SH_ATOMIC_HOOKS(8, uint8_t)
SH_ATOMIC_HOOKS(16, uint16_t)
SH_ATOMIC_HOOKS(32, uint32_t)
SH_ATOMIC_HOOKS(64, uint64_t)

SH_HOOK(void, __tsan_atomic_thread_fence, (int order))
{
    (void)order;
    __atomic_store_n(&has_fenced, true, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

SH_HOOK(void, __tsan_atomic_signal_fence, (int order))
{
    (void)order;
}
