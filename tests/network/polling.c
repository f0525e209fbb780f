/* Programs that poll their own memory are served by the calls that they make anyway. This one
 * stands in for two functions of the C library, to hold back and to count the progress thread. */
#include "scenario.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000, BLOCK = 1000 };

static atomic_bool must_park, is_parked;
static atomic_long wake_ups;
/* The library's time passes so many times more slowly, which hides the host's other work. */
static long slowdown = 1;

static struct timespec scaled(struct timespec time, long times, long divisor)
{
    long long ns = ((long long)time.tv_sec * NS_PER_SECOND + time.tv_nsec) * times / divisor;
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (result == 0 && clock == CLOCK_MONOTONIC)
        *time = scaled(*time, 1, slowdown);
    return result;
}

/* The progress thread sleeps here, and holds no lock. */
int ppoll(struct pollfd *descriptors, nfds_t count, const struct timespec *limit,
          const sigset_t *mask)
{
    (void)mask;
    struct timespec longer = limit ? scaled(*limit, slowdown, 1) : (struct timespec){0};
    int ready = (int)syscall(SYS_ppoll, descriptors, count, limit ? &longer : NULL, NULL, 0);
    for (wake_ups++; must_park; usleep(1000))
        is_parked = true;
    return ready;
}

/* PE 0 has no progress thread. The others' round trips need it to answer. */
static void by_atomics(void)
{
    enum { ROUNDS = 100 };
    static long may_start, counter;
    if (me != 0) {
        shmem_long_wait_until(&may_start, SHMEM_CMP_EQ, 1);
        for (int i = 0; i < ROUNDS; i++)
            shmem_long_atomic_fetch_inc(&counter, 0);
        return;
    }
    must_park = true;
    while (!is_parked)
        usleep(1000);
    for (int pe = 1; pe < npes; pe++)
        shmem_long_p(&may_start, 1, pe);
    long total = ROUNDS * (npes - 1L);
    while (shmem_long_atomic_fetch(&counter, 0) < total / 2)
        continue;
    while (shmem_long_atomic_compare_swap(&counter, total, 0, 0) != total)
        continue;
    must_park = false;
}

static void spin_until(const long *word, long least)
{
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) < least)
        continue;
}

/* Each PE passes blocks to the next through two slots, as aggregation libraries do. */
static void by_plain_loads(void)
{
    enum { BLOCKS = 400, SLOTS = 2 };
    static long slots[SLOTS][BLOCK], block[BLOCK], filled, emptied;
    long earlier = wake_ups;
    for (long n = 0; n < BLOCKS; n++) {
        spin_until(&emptied, n + 1 - SLOTS);
        fill(block, BLOCK, n);
        shmem_long_put(slots[n % SLOTS], block, BLOCK, next_pe);
        shmem_fence();
        shmem_long_p(&filled, n + 1, next_pe);
        spin_until(&filled, n + 1);
        expect_filled(slots[n % SLOTS], BLOCK, n);
        shmem_long_p(&emptied, n + 1, previous_pe);
    }
    printf("PE %d: %ld wake-ups\n", me, wake_ups - earlier);
}

/* In slow time, the target polls throughout, and its timer seldom answers unasked. */
static void mebibytes(void)
{
    enum { MIB = 1 << 20, PUTS = 100 };
    char *block = shmem_calloc(1, MIB);
    for (int i = 0; me == 0 && i < PUTS; i++) {
        shmem_putmem(block, block, MIB, 1);
        shmem_quiet();
    }
    shmem_free(block);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"by-atomics", by_atomics},
        {"by-plain-loads", by_plain_loads},
        {"mebibytes", mebibytes},
    };
    if (argc > 1 && strcmp(argv[1], "by-atomics") != 0)
        slowdown = 100;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
