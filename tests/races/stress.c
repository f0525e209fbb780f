/* Correct programs that are long or wide enough to fill the detector's tables. If faulty, each ends
 * with a race, which must still be found. */
#include "pairs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>

static long lock;

static void end_with_race(void)
{
    shmem_barrier_all();
    if (faulty && me < 2)
        shmem_long_p(&answer, me, npes - 1); /* @last */
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void pass_round_the_ring(long first, long last)
{
    for (long round = first; round <= last; round++) {
        if (me > 0 || round > 1)
            await(&flag, me ? round : round - 1);
        shmem_long_put(data, data, WORDS, (me + 1) % npes);
        shmem_fence();
        shmem_long_p(&flag, round, (me + 1) % npes);
    }
}

/* There is no barrier and no quiet, after which old accesses could be forgotten. */
static void long_ring(void)
{
    enum { ROUNDS = 20000 };
    pass_round_the_ring(1, ROUNDS);
    long early_kib = peak_kib();
    pass_round_the_ring(ROUNDS + 1, 10L * ROUNDS);
    EXPECT(peak_kib() < early_kib + 1024);
    end_with_race();
}

/* PE 1 waits for a flag only when its clock has been overwritten. */
static void late_reader(void)
{
    if (me == 0) {
        shmem_long_put(data, other, WORDS, 1);
        shmem_fence();
        shmem_long_p(&flag, 1, 1);
        for (int i = 0; i < 100000; i++)
            keep(shmem_long_atomic_fetch_inc(&lock, 0));
    }
    while (me == 1 && shmem_long_atomic_fetch(&lock, 0) < 100000) {
    }
    if (me == 1) {
        await(&flag, 1);
        keep(shmem_long_g(data, 1));
    }
    end_with_race();
}

/* Each PE comes to know of a signal between every two. */
static void all_signal_all(void)
{
    uint64_t *signals = shmem_calloc((size_t)npes, sizeof *signals);
    long *words = shmem_calloc(2 * (size_t)npes, sizeof *words);
    for (uint64_t round = 1; round <= 3; round++) {
        long *half = words + round % 2 * (size_t)npes;
        for (int pe = 0; pe < npes; pe++)
            shmem_long_put_signal(half + me, data, 1, signals + me, 1, SHMEM_SIGNAL_ADD, pe);
        shmem_uint64_wait_until_all(signals, (size_t)npes, NULL, SHMEM_CMP_GE, round);
        shmem_long_get(other, half, 1, me);
    }
    shmem_set_lock(&lock);
    shmem_long_p(&flag, shmem_long_g(&flag, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_long_collect(SHMEM_TEAM_WORLD, shmem_malloc((size_t)npes * sizeof *words), other, 1);
    end_with_race();
}

static atomic_bool is_passed_on; /* which the detector does not see */

static void *pass_on(void *unused)
{
    await(&flag, 1);
    shmem_long_p(&flag, 1, 1);
    is_passed_on = true;
    return unused;
}

static void *count(void *unused)
{
    shmem_long_atomic_inc(&lock, 1);
    return unused;
}

/* Thread numbers wrap round between a flag and its reader. */
static void many_threads(void)
{
    enum { THREADS = 300 };
    if (me == 0) {
        pthread_t first, next;
        EXPECT_EQUAL(pthread_create(&first, NULL, pass_on, NULL), 0);
        while (!is_passed_on)
            sched_yield();
        for (int i = 0; i < THREADS; i++) {
            EXPECT_EQUAL(pthread_create(&next, NULL, count, NULL), 0);
            pthread_join(next, NULL);
        }
        pthread_join(first, NULL);
    } else if (me == 1) {
        await(&lock, THREADS);
        await(&flag, 1);
        keep(shmem_long_g(data, 1));
    } else {
        shmem_long_p(data, 1, 1);
        shmem_quiet();
        shmem_long_p(&flag, 1, 0);
    }
    end_with_race();
}

static void restarts(void)
{
    for (int i = 0; i < 3; i++) {
        shmem_long_p(data, i, (me + 1) % npes);
        shmem_finalize();
        shmem_init();
    }
    end_with_race();
}

/* Three mistakes, each made many times by every PE. */
static void several(void)
{
    long *block = shmem_malloc(8);
    for (int i = 0; faulty && i < 100; i++) {
        shmem_long_p(data, i, 0);
        shmem_long_put(other, &flag, 1, 1);
        keep(shmem_long_g(block + 1, 0));
    }
    shmem_barrier_all();
    puts("went on");
}

static void without_finalize(void)
{
    end_with_race();
    exit(0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(long_ring),    SCENARIO(late_reader), SCENARIO(all_signal_all),
        SCENARIO(restarts),     SCENARIO(several),     SCENARIO(without_finalize),
        SCENARIO(many_threads), {NULL, NULL}};
    return run_scenario(argc, argv, scenarios);
}
