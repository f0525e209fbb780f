/* Mistakes within a loop, long waits, and the ways to leave one early. */
#include "scenario.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { COUNT = 40 };

static long flags[COUNT], lock, psync[SHMEM_SYNC_SIZE];

/* Suspends the iteration on any layout. */
static void give_way(void)
{
    shmem_long_test(&psync[0], SHMEM_CMP_EQ, -1);
}

static void call_late(size_t index, void *action)
{
    give_way();
    if (index == COUNT / 2 && me == 0)
        (*(void (**)(void))action)();
    give_way();
}

/* A scenario in which one iteration of PE 0 runs the statements, with others under way. */
#define IN_ITERATION(name, ...)                   \
    static void name##_action(void)               \
    {                                             \
        __VA_ARGS__;                              \
    }                                             \
    static void name(void)                        \
    {                                             \
        void (*action)(void) = name##_action;     \
        shmemx_forall(COUNT, call_late, &action); \
    }

static int recurse(int depth)
{
    volatile char frame[500];
    frame[0] = (char)depth;
    return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

static void fill_stack(void)
{
    const char *kib = getenv("STACK_KIB");
    size_t bytes = strtoul(kib ? kib : "1", NULL, 10) << 10;
    char *frame = alloca(bytes);
    explicit_bzero(frame, bytes);
    EXPECT_EQUAL(shmem_long_g(&lock, next_pe), frame[0]);
}

static int *volatile nowhere;

IN_ITERATION(barrier, shmem_barrier_all())
IN_ITERATION(reduce, shmem_long_sum_reduce(SHMEM_TEAM_WORLD, flags, flags, 1))
IN_ITERATION(active_set, shmem_barrier(0, 0, npes, psync))
IN_ITERATION(allocate, shmem_malloc(8))
IN_ITERATION(finalize, shmem_finalize())
IN_ITERATION(recursion, recurse(0))
IN_ITERATION(large_frame, fill_stack())
IN_ITERATION(crash, *nowhere = 1)
IN_ITERATION(lock_twice, shmem_set_lock(&lock), shmem_set_lock(&lock))
IN_ITERATION(bad_pe, shmem_long_g(&lock, npes)) /* @bad_pe */
IN_ITERATION(global_exit, shmem_global_exit(7))
IN_ITERATION(plain_exit, exit(EXIT_SUCCESS))
IN_ITERATION(thread_exit, pthread_exit(NULL))

static void fail_late(size_t index, void *recurses)
{
    if (index == 1000 && recurses)
        recurse(0);
    else if (index == 1000)
        shmem_barrier_all();
}

/* Inline, these iterations run on the thread's own stack. */
static void late_recursion(void)
{
    shmemx_forall(2000, fail_late, &lock);
}

static void late_barrier(void)
{
    shmemx_forall(2000, fail_late, NULL);
}

static void no_body(void)
{
    shmemx_forall(1, NULL, NULL);
}

static void exits(void)
{
    plain_exit();
    exit(EXIT_SUCCESS);
}

static void *run_thread(void *scenario)
{
    (*(void (**)(void))scenario)();
    return NULL;
}

static void in_thread(void (*scenario)(void))
{
    pthread_t thread;
    EXPECT_EQUAL(pthread_create(&thread, NULL, run_thread, &scenario), 0);
    pthread_join(thread, NULL);
}

static void threads_overflow(void)
{
    in_thread(late_recursion);
}

static void threads_exit(void)
{
    in_thread(thread_exit);
    in_thread(large_frame);
}

static void on_fault(int number)
{
    _exit(number);
}

static void own_handler(void)
{
    signal(SIGSEGV, on_fault);
    crash();
}

static void await_flag(size_t index, void *unused)
{
    (void)unused;
    if (index == 0)
        shmem_set_lock(&lock), shmem_clear_lock(&lock); /* @lock */
    else
        shmem_long_wait_until(&flags[index], SHMEM_CMP_EQ, 1); /* @flag */
}

static void hold_lock_on_pe_1(void)
{
    if (me == 1)
        shmem_set_lock(&lock); /* @taken */
    shmem_barrier_all();
}

static void stuck(void)
{
    hold_lock_on_pe_1();
    if (me == 0)
        shmemx_forall(COUNT, await_flag, NULL);
}

static void await_last(size_t index, void *count)
{
    if (index == *(size_t *)count - 1)
        shmem_long_atomic_set(&flags[0], 1, me);
    else if (index >= 100)
        shmem_long_wait_until(&flags[0], SHMEM_CMP_EQ, 1);
}

static void full_window(void)
{
    size_t count = 1000;
    shmemx_forall(count, await_last, &count);
}

static void deserted(void)
{
    if (me != 0)
        exit(EXIT_SUCCESS);
    shmemx_forall(COUNT, await_flag, NULL);
}

static double seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* With the others gone, a wait is not hopeless while an iteration that may end it still works. */
static void outlast_others(size_t index, void *unused)
{
    (void)unused;
    if (index == 0) {
        shmem_long_wait_until(&flags[0], SHMEM_CMP_EQ, 1);
        return;
    }
    for (double began = seconds_of(CLOCK_MONOTONIC); seconds_of(CLOCK_MONOTONIC) < began + 1.5;) {
        usleep(10000);
        give_way();
    }
    shmem_long_p(&flags[0], 1, me);
}

static void alone(void)
{
    if (me == 0)
        shmemx_forall(2, outlast_others, NULL);
    exit(EXIT_SUCCESS);
}

static void sleeps(void)
{
    const char *seconds = getenv("WAIT_SECONDS");
    double wait = seconds ? strtod(seconds, NULL) : 0.5;
    hold_lock_on_pe_1();
    if (me == 0) {
        double before = seconds_of(CLOCK_THREAD_CPUTIME_ID);
        shmemx_forall(COUNT, await_flag, NULL);
        EXPECT(seconds_of(CLOCK_THREAD_CPUTIME_ID) - before < wait / 4);
    } else if (me == 1) {
        usleep((useconds_t)(wait * 1e6));
        shmem_clear_lock(&lock);
        for (size_t i = 0; i < COUNT; i++)
            shmem_long_atomic_set(&flags[i], 1, 0);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(barrier),      SCENARIO(reduce),
                                                SCENARIO(active_set),   SCENARIO(allocate),
                                                SCENARIO(finalize),     SCENARIO(recursion),
                                                SCENARIO(large_frame),  SCENARIO(crash),
                                                SCENARIO(lock_twice),   SCENARIO(bad_pe),
                                                SCENARIO(global_exit),  SCENARIO(exits),
                                                SCENARIO(no_body),      SCENARIO(late_recursion),
                                                SCENARIO(late_barrier), SCENARIO(threads_overflow),
                                                SCENARIO(threads_exit), SCENARIO(own_handler),
                                                SCENARIO(stuck),        SCENARIO(deserted),
                                                SCENARIO(alone),        SCENARIO(sleeps),
                                                SCENARIO(full_window)};
    return run_scenarios(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
