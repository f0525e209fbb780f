#include "base/sleepers.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ARMED = SH_SLEEPS | SH_WATCHES, NS_PER_SECOND = 1000000000 };

/* Apart from the futexes, so that a writer to hundreds of PEs reads few lines. */
struct watched {
    _Atomic size_t start, end;
};

uint32_t *sh_sleepers;
static struct watched *watched_by;
static int own_pe;

static pthread_mutex_t watching = PTHREAD_MUTEX_INITIALIZER;
static unsigned watching_threads;

static size_t futex_bytes(int npes)
{
    return sh_round_up((size_t)npes * sizeof *sh_sleepers, SH_CACHE_LINE);
}

size_t sh_sleepers_bytes(int npes)
{
    return futex_bytes(npes) + (size_t)npes * sizeof *watched_by;
}

void sh_sleepers_start(void *memory, int me, int npes)
{
    sh_sleepers = memory;
    watched_by = (struct watched *)((char *)memory + futex_bytes(npes));
    own_pe = me;
}

void sh_wake_sleeper(int pe)
{
    uint32_t *futex = &sh_sleepers[pe], found = __atomic_load_n(futex, __ATOMIC_RELAXED);
    /* Clears the bits and counts, so that of many writers only one pays for the system call.
     * Releases the store that the sleeper will look for. */
    while (found & SH_SLEEPS) {
        if (__atomic_compare_exchange_n(futex, &found, (found | ARMED) + 1, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
            syscall(SYS_futex, futex, FUTEX_WAKE, INT_MAX);
            return;
        }
    }
}

bool sh_wake_watcher(int pe, struct sh_range written)
{
    /* A stale or torn range is read only while the watcher arms, when it still polls. */
    struct sh_range watched = {atomic_load_explicit(&watched_by[pe].start, memory_order_relaxed),
                               atomic_load_explicit(&watched_by[pe].end, memory_order_relaxed)};
    if (!sh_range_size(sh_range_overlap(watched, written)))
        return false;
    sh_wake_sleeper(pe);
    return true;
}

void sh_sleeper_watch(struct sh_range watched)
{
    struct watched *own = &watched_by[own_pe];
    pthread_mutex_lock(&watching);
    if (watching_threads++)
        watched =
            (struct sh_range){sh_min(watched.start, own->start), sh_max(watched.end, own->end)};
    own->start = watched.start;
    own->end = watched.end;
    pthread_mutex_unlock(&watching);
}

void sh_sleeper_unwatch(void)
{
    pthread_mutex_lock(&watching);
    if (--watching_threads == 0) /* or writers would go on asking for the range */
        __atomic_fetch_and(&sh_sleepers[own_pe], ~(uint32_t)SH_WATCHES, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&watching);
}

uint32_t sh_sleeper_arm(uint32_t bits)
{
    /* Sequentially consistent: the bits are out before the sleeper looks again. */
    return __atomic_or_fetch(&sh_sleepers[own_pe], bits, __ATOMIC_SEQ_CST);
}

bool sh_sleeper_was_woken(uint32_t ticket)
{
    /* Pairs with the release in sh_wake_sleeper. */
    return (__atomic_load_n(&sh_sleepers[own_pe], __ATOMIC_ACQUIRE) | ARMED) != (ticket | ARMED);
}

void sh_sleeper_sleep(uint32_t ticket, uint64_t ns)
{
    /* The bits may differ from the ticket's, by another thread's doing. */
    uint32_t found = __atomic_load_n(&sh_sleepers[own_pe], __ATOMIC_RELAXED);
    struct timespec limit = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    if ((found | ARMED) == (ticket | ARMED))
        syscall(SYS_futex, &sh_sleepers[own_pe], FUTEX_WAIT, found, &limit);
}
