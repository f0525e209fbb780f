/* Which programs are served as spinners, on a clock of the test's. */
#include "transports/engine/spinner.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { US = 1000, SILENCE_NS = 100 * US, OPERATIONS = 100000 };

/* The time from one operation to the next, and whether a peer's request arrives in it. */
struct program {
    uint64_t unserved_ns, served_ns;
    bool is_answered;
};

static const struct program ping_pong = {250 * US, 15 * US, true};

static struct sh_spinner spinner;
static uint64_t now;

static int reset(void **state)
{
    (void)state;
    spinner = (struct sh_spinner){0};
    return 0;
}

/* Returns how many of the operations served. */
static unsigned run(struct program program, unsigned operations)
{
    unsigned served = 0;
    for (unsigned i = 0; i < operations; i++) {
        uint64_t ns = spinner.phase == SH_SPINNER_SERVED ? program.served_ns : program.unserved_ns;
        now += ns;
        spinner.arrivals += program.is_answered;
        sh_spinner_note_operation(&spinner, now, ns > SILENCE_NS);
        served += spinner.phase == SH_SPINNER_SERVED;
    }
    return served;
}

static void a_spinner_is_served(void **state)
{
    (void)state;
    assert_in_range(run(ping_pong, 100), 90, 100);
    assert_in_range(run(ping_pong, OPERATIONS), OPERATIONS - OPERATIONS / 500, OPERATIONS);
}

static void streams_and_unanswered_senders_are_not(void **state)
{
    (void)state;
    assert_int_equal(run((struct program){50, 10 * US, true}, OPERATIONS), 0);
    assert_int_equal(run((struct program){200 * US, 500 * US, false}, OPERATIONS), 0);
}

static void a_program_that_gains_nothing_is_seldom_served(void **state)
{
    (void)state;
    assert_in_range(run((struct program){200 * US, 200 * US, true}, OPERATIONS), 1,
                    OPERATIONS / 50);
    assert_in_range(run(ping_pong, OPERATIONS), OPERATIONS - OPERATIONS / 50, OPERATIONS);
}

static void a_term_ends_when_the_spinning_does(void **state)
{
    (void)state;
    run(ping_pong, 2000);
    assert_in_range(run((struct program){50, SH_SPINNER_WAIT_NS, false}, OPERATIONS), 1, 50);
    run(ping_pong, 2000);
    assert_in_range(run((struct program){50, 10 * US, true}, OPERATIONS), 1, 4096);
}

static void losing_the_cpu_once_does_not_end_a_term(void **state)
{
    (void)state;
    run(ping_pong, 10);
    now += (uint64_t)50000 * US;
    assert_int_equal(run(ping_pong, 10), 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_spinner_is_served, reset),
        cmocka_unit_test_setup(streams_and_unanswered_senders_are_not, reset),
        cmocka_unit_test_setup(a_program_that_gains_nothing_is_seldom_served, reset),
        cmocka_unit_test_setup(a_term_ends_when_the_spinning_does, reset),
        cmocka_unit_test_setup(losing_the_cpu_once_does_not_end_a_term, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
