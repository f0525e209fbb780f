/* Loops that poll for what PE 1 does only if it is correct, and loops that merely look like it. */
#include "scenario.h"

#include <shmemx.h>

enum { FLAGS = 4096 };

static long flag, flags[FLAGS], lock;

static void set_flags(void)
{
    if (me == 1 && !faulty) {
        shmem_long_atomic_set(&flag, 1, 0);
        shmem_long_atomic_set(&flags[FLAGS - 1], 1, 0);
    }
}

static void by_test(void)
{
    set_flags();
    while (me == 0 && !shmem_long_test(&flag, SHMEM_CMP_EQ, 1)) /* @by_test */
        usleep(1000);
}

static void by_get(void)
{
    set_flags();
    while (me == npes - 1 && !shmem_long_g(&flag, 0)) /* @by_get */
        shmem_quiet();
}

static void by_fetch(void)
{
    set_flags();
    for (int i = 0; !shmem_long_atomic_fetch(&flags[i], 0);) /* @by_fetch */
        i = (i + 1) % FLAGS;
}

static void by_compare_swap(void)
{
    set_flags();
    while (me == 0 && shmem_long_atomic_compare_swap(&flag, 1, 2, 0) != 1) { /* @by_compare_swap */
    }
}

static void by_test_lock(void)
{
    if (me == 1)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == 1 && !faulty)
        shmem_clear_lock(&lock);
    while (me == 0 && shmem_test_lock(&lock)) { /* @by_test_lock */
    }
}

/* Each of these goes on for longer than the tests' limit. */

static bool lasts(void)
{
    static double end;
    end = end ? end : shmemx_wtime() + 1.2;
    return shmemx_wtime() < end;
}

static void changing_answers(void)
{
    while (lasts())
        shmem_long_atomic_fetch_inc(&flag, 0);
}

static void work_between_tests(void)
{
    while (lasts() && !shmem_long_test(&flag, SHMEM_CMP_EQ, 1))
        for (volatile int i = 0; i < 5000000; i++) {
        }
}

static void work_after_tests(void)
{
    for (int i = 0; i < 100; i++)
        shmem_long_test(&flag, SHMEM_CMP_EQ, 1);
    usleep(1200000);
}

static void puts_between_gets(void)
{
    while (lasts())
        shmem_long_p(&flags[me], shmem_long_g(&lock, 0), 0);
}

static void gives_up(void)
{
    for (double end = shmemx_wtime() + 0.6; lasts() && shmemx_wtime() < end;)
        shmem_long_test(&lock, SHMEM_CMP_EQ, 1);
    while (lasts())
        usleep(1000);
}

static void follows_a_counter(void)
{
    for (long next = 1; lasts(); next++) {
        __atomic_store_n(&flag, next, __ATOMIC_RELAXED);
        EXPECT(shmem_long_test(&flag, SHMEM_CMP_GE, next));
    }
}

/* One for each PE. */
static void no_hang(void)
{
    static void (*const loops[])(void) = {changing_answers,  work_between_tests, work_after_tests,
                                          puts_between_gets, gives_up,           follows_a_counter};
    EXPECT(npes == sizeof loops / sizeof *loops);
    loops[me]();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(by_test),
                                                SCENARIO(by_get),
                                                SCENARIO(by_fetch),
                                                SCENARIO(by_compare_swap),
                                                SCENARIO(by_test_lock),
                                                SCENARIO(no_hang),
                                                {0}};
    return run_scenario(argc, argv, scenarios);
}
