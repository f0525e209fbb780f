/* When a waiter polls and when it sleeps, on a clock that only this file advances. */
#include "base/wait.h"
#include "base/machine.h"
#include "base/polling.h"
#include "base/sleepers.h"

#include <linux/futex.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <time.h>

#include <cmocka.h>

#define US UINT64_C(1000)
#define MS (1000 * US)
#define SECOND (1000 * MS)
#define CLOCK_COST UINT64_C(30)
#define YIELD_COST (2 * US)
#define SLEEP_COST (70 * US) /* the most seen, in a virtual machine */

enum store { ANNOUNCED, PLAIN };

struct outcome {
    uint64_t late_ns, cpu_ns;
    unsigned sleeps;
};

static const struct sh_range variable = {8, 16};
static uint64_t now_ns = SECOND, store_at_ns, rivals_slice_ns;
static enum store coming;
static struct outcome outcome;

uint64_t sh_now_ns(void)
{
    return now_ns += CLOCK_COST;
}

int sched_yield(void)
{
    now_ns += YIELD_COST + rivals_slice_ns;
    outcome.cpu_ns += YIELD_COST;
    return 0;
}

static void sleep_for(uint64_t ns)
{
    outcome.sleeps++;
    outcome.cpu_ns += SLEEP_COST;
    now_ns += ns;
    if (coming == ANNOUNCED && now_ns >= store_at_ns && sh_sleeper_has(0, SH_WATCHES)) {
        now_ns = store_at_ns;
        sh_wake_watcher(0, variable);
    }
}

/* The linker sends base/sleepers.c's system calls here. */
long __wrap_syscall(long number, void *futex, int op, unsigned value, const struct timespec *limit);
long __wrap_syscall(long number, void *futex, int op, unsigned value, const struct timespec *limit)
{
    (void)number, (void)futex, (void)value;
    if (op == FUTEX_WAIT)
        sleep_for((uint64_t)limit->tv_sec * SECOND + (uint64_t)limit->tv_nsec);
    return 0;
}

static struct outcome wait_for(uint64_t ns, enum store store)
{
    struct sh_wait wait = sh_wait_for("test", SH_WAIT_ANY_PE);
    outcome = (struct outcome){0};
    store_at_ns = now_ns + ns;
    coming = store;
    while (now_ns < store_at_ns)
        sh_wait_pause_on(&wait, variable);
    sh_wait_end(&wait);
    outcome.late_ns = now_ns - store_at_ns;
    return outcome;
}

static void start(int npes, bool crowded)
{
    static uint64_t memory[SH_CACHE_LINE];
    sh_sleepers_start(memory, 0, 1);
    sh_wait_set_load(npes, crowded ? npes / 2 : npes);
    rivals_slice_ns = 0;
    sh_wait_start_program(npes);
}

static void uneven_steps_are_met_polling(void **state)
{
    (void)state;
    for (uint64_t step = 5 * MS; step <= 500 * MS; step *= 10) {
        start(2, false);
        assert_in_range(wait_for(step, ANNOUNCED).late_ns, 0, 2 * YIELD_COST);
        for (uint64_t tenths = 1; tenths < 19; tenths += 3)
            assert_int_equal(wait_for(step * tenths / 10, ANNOUNCED).sleeps, 0);
    }
}

static void long_waits_take_under_a_hundredth_of_a_core(void **state)
{
    (void)state;
    for (int crowded = 0; crowded < 2; crowded++) {
        start(2, crowded);
        for (uint64_t ns = 5 * SECOND; ns <= 500 * SECOND; ns *= 10) {
            struct outcome found = wait_for(ns, ANNOUNCED);
            assert_in_range(found.cpu_ns, 1, ns / 100);
            assert_in_range(found.late_ns, 0, US);
        }
    }
}

static void polling_stops_once_it_has_not_paid(void **state)
{
    (void)state;
    start(2, false);
    wait_for(500 * MS, ANNOUNCED);
    assert_in_range(wait_for(5 * SECOND, ANNOUNCED).cpu_ns, 1, 11 * SECOND / 10);
    assert_in_range(wait_for(5 * SECOND, ANNOUNCED).cpu_ns, 1, 50 * MS);
}

static void a_crowded_host_polls_briefly(void **state)
{
    (void)state;
    start(64, true);
    for (int i = 0; i < 3; i++)
        assert_in_range(wait_for(100 * MS, ANNOUNCED).cpu_ns, 1, 10 * MS);
}

static void a_busy_process_gets_few_slices(void **state)
{
    (void)state;
    for (int crowded = 0; crowded < 2; crowded++) {
        uint64_t late_ns = 0;
        start(4, crowded);
        rivals_slice_ns = 3 * MS;
        for (int step = 0; step < 1000; step++)
            late_ns += wait_for(50 * US, ANNOUNCED).late_ns;
        assert_in_range(late_ns, rivals_slice_ns, 10 * rivals_slice_ns);

        rivals_slice_ns = 0;
        for (int step = 0; step < 300; step++)
            wait_for(50 * US, ANNOUNCED);
        assert_int_equal(wait_for(50 * US, ANNOUNCED).sleeps, 0);
    }
}

static void a_loop_that_rereads_keeps_a_share_of_the_cpu(void **state)
{
    (void)state;
    enum { READS = 1000000, READ_COST = 5 };
    start(4, true);
    rivals_slice_ns = 3 * MS;
    uint64_t began_ns = now_ns;
    for (int i = 0; i < READS; i++, now_ns += READ_COST)
        sh_polling_after_read(&now_ns, 0);
    assert_in_range(now_ns - began_ns, 2 * READS * READ_COST, 6 * READS * READ_COST);
}

static void a_long_step_among_short_ones_changes_nothing(void **state)
{
    (void)state;
    start(4, true);
    for (int step = 0; step < 1000; step++) {
        rivals_slice_ns = step % 20 ? 0 : 3 * MS;
        assert_int_equal(wait_for(50 * US, ANNOUNCED).sleeps, 0);
    }
}

static void a_plain_store_is_noticed_soon(void **state)
{
    (void)state;
    for (uint64_t ns = 100 * MS; ns <= 100 * SECOND; ns *= 10) {
        start(2, false);
        assert_in_range(wait_for(ns, PLAIN).late_ns, 0, sh_min(ns / 32, 50 * MS) + US);
    }
}

/* Each PE of a ring waits for as long as all the others were late, and is late in turn. */
static void lateness_dies_away_round_a_ring_of_plain_stores(void **state)
{
    (void)state;
    for (unsigned npes = 10; npes <= 1000; npes *= 10) {
        start((int)npes, true);
        uint64_t lap_ns = 5 * SECOND;
        for (int lap = 0; lap < 20; lap++)
            lap_ns = npes * (10 * US + wait_for(lap_ns, PLAIN).late_ns);
        assert_in_range(lap_ns / npes, 1, 50 * US);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uneven_steps_are_met_polling),
        cmocka_unit_test(long_waits_take_under_a_hundredth_of_a_core),
        cmocka_unit_test(polling_stops_once_it_has_not_paid),
        cmocka_unit_test(a_crowded_host_polls_briefly),
        cmocka_unit_test(a_busy_process_gets_few_slices),
        cmocka_unit_test(a_loop_that_rereads_keeps_a_share_of_the_cpu),
        cmocka_unit_test(a_long_step_among_short_ones_changes_nothing),
        cmocka_unit_test(a_plain_store_is_noticed_soon),
        cmocka_unit_test(lateness_dies_away_round_a_ring_of_plain_stores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
