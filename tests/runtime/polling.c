/* Counts how often loops of reads give up the CPU. The argument says whether the host is crowded.
 */
#include "expect.h"

#include <sched.h>
#include <stdbool.h>
#include <string.h>

enum { READS = 100000, MOST_READS_PER_YIELD = 2000 };

static long flags[READS], lock;
static _Thread_local long yields;

int sched_yield(void)
{
    yields++;
    return 0;
}

#define LOOP(gives_way, read)                                                              \
    do {                                                                                   \
        yields = 0;                                                                        \
        for (long i = 0; i < READS; i++)                                                   \
            read;                                                                          \
        if ((gives_way) ? yields < READS / MOST_READS_PER_YIELD : yields > 1)              \
            expect_failed(__FILE__, __LINE__, (gives_way) ? "yields: " : "none: ", #read); \
    } while (0)

__attribute__((hot, noinline)) static void loops(bool crowded, int pe)
{
    long value;
    LOOP(crowded, shmem_long_g(flags, pe));
    LOOP(crowded, shmem_long_g(&flags[i % 7], pe));
    LOOP(crowded, shmem_long_get(&value, flags, 1, pe));
    LOOP(crowded, shmem_long_atomic_fetch(flags, pe));
    LOOP(crowded, shmem_long_atomic_fetch_nbi(&value, flags, pe));
    LOOP(crowded, shmem_long_atomic_fetch_add(flags, 0, pe));
    LOOP(crowded, shmem_long_atomic_compare_swap(flags, 1, 2, pe));
    LOOP(crowded, shmem_long_atomic_compare_swap(flags, 0, 0, pe));
    LOOP(crowded, shmem_long_atomic_swap(flags, 0, pe));
    LOOP(crowded, shmem_signal_fetch((uint64_t *)flags));
    LOOP(crowded, shmem_long_test(flags, SHMEM_CMP_NE, 0));
    shmem_set_lock(&lock);
    LOOP(crowded, shmem_test_lock(&lock));
    shmem_clear_lock(&lock);

    /* These make progress. */
    LOOP(false, shmem_long_g(&flags[i], pe));
    LOOP(false, shmem_long_atomic_compare_swap(flags, i, i + 1, pe));
    LOOP(false, shmem_long_atomic_fetch_add(flags, 1, pe));
    LOOP(false, shmem_long_p(flags, shmem_long_g(flags, pe) + 1, pe));
}

int main(int argc, char **argv)
{
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    if (shmem_my_pe() == 0)
        loops(argc > 1 && strcmp(argv[1], "crowded") == 0, shmem_n_pes() - 1);
    shmem_finalize();
    return 0;
}
