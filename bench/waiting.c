/* Kernels in which PEs wait for each other: how late a wait ends, and what a ring of waits costs.
 * All PEs are on one host, so their clocks agree. */
#include "kernels.h"

#include <stdlib.h>
#include <unistd.h>

enum { MILLISECOND = 1000000, WAITER = 1, MOST_WAITS = 21 };

static long *new_word(void)
{
    long *word = shmem_calloc(1, sizeof *word);
    require(word != NULL);
    shmem_barrier_all();
    return word;
}

static void compute_for(double duration)
{
    for (double start = nanoseconds(); nanoseconds() - start < duration;)
        continue;
}

enum ending { BY_BARRIER, BY_P, BY_PUTMEM };

struct wait {
    enum ending ending;
    long *flag; /* the waiter's is set to end the wait; PE 0's, to say that it has ended */
    long turn;
};

/* Returns when it acted. */
static double end_wait(const struct wait *wait)
{
    /* Through a pointer, so that no header can inline it. */
    void (*volatile putmem)(void *, const void *, size_t, int) = shmem_putmem;
    double acted = nanoseconds();
    if (wait->ending == BY_BARRIER)
        shmem_barrier_all();
    else if (wait->ending == BY_P)
        shmem_long_p(wait->flag, wait->turn, WAITER);
    else
        putmem(wait->flag, &wait->turn, sizeof(long), WAITER);
    /* A further call might be what wakes the waiter, so this PE stays out of the library. */
    while (*(volatile long *)wait->flag != wait->turn && nanoseconds() - acted < 200 * MILLISECOND)
        continue;
    return acted;
}

/* Returns when it left. */
static double sit_out(const struct wait *wait)
{
    if (wait->ending == BY_BARRIER)
        shmem_barrier_all();
    else
        shmem_long_wait_until(wait->flag, SHMEM_CMP_EQ, wait->turn);
    double left = nanoseconds();
    shmem_long_p(wait->flag, wait->turn, 0);
    return left;
}

/* The median over as many waits as fit a quarter of a second, or of one. */
static double lateness(enum ending ending, size_t milliseconds)
{
    size_t waits = 250 / milliseconds < MOST_WAITS ? 250 / milliseconds | 1 : MOST_WAITS;
    struct wait wait = {ending, new_word(), 0};
    double late[MOST_WAITS], start = nanoseconds(), cpu = cpu_nanoseconds();
    for (size_t i = 0; i < waits; i++) {
        wait.turn++;
        shmem_barrier_all();
        /* Uneven, so as not to keep step with a library's timer. */
        if (me == 0)
            compute_for((double)milliseconds * MILLISECOND * (1 + (double)i / 100));
        late[i] = sum_on_pe_0(me == 0 ? -end_wait(&wait) : sit_out(&wait));
    }
    double share = (cpu_nanoseconds() - cpu) / (nanoseconds() - start);
    report_figure("core", sum_on_pe_0(me == WAITER ? share : 0));
    shmem_free(wait.flag);
    return median(late, waits);
}

static double late_barrier(size_t milliseconds)
{
    return lateness(BY_BARRIER, milliseconds);
}

static double late_after_p(size_t milliseconds)
{
    return lateness(BY_P, milliseconds);
}

static double late_after_putmem(size_t milliseconds)
{
    return lateness(BY_PUTMEM, milliseconds);
}

/* A ring stops early when its time is up, so that a slow library gives a figure too. */
enum { LAPS = 10, POLLED_LAPS = 50, RING_TIME = 500 * MILLISECOND };

enum watch { WAIT_UNTIL, TEST, GET, FETCH, COMPARE_SWAP };

/* Returns the first value of this PE's token that is not `old`. */
static long next_token(enum watch watch, long *token, long old)
{
    long seen = old;
    while (seen == old)
        switch (watch) {
        case WAIT_UNTIL:
            shmem_long_wait_until(token, SHMEM_CMP_NE, old);
            seen = *token;
            break;
        case TEST:
            seen = shmem_long_test(token, SHMEM_CMP_NE, old) ? *token : old;
            break;
        case GET:
            seen = shmem_long_g(token, me);
            break;
        case FETCH:
            seen = shmem_long_atomic_fetch(token, me);
            break;
        case COMPARE_SWAP:
            seen = shmem_long_atomic_compare_swap(token, old, old, me);
            break;
        }
    return seen;
}

/* The token counts the laps, and is negative on the last. PE 0 first pauses, so that the others
 * have settled into their wait. Returns the time of a hop. */
static double token_ring(enum watch watch, long laps, size_t pause_milliseconds)
{
    long *token = new_word(), value = 0, lap = 0;
    if (me == 0)
        usleep((useconds_t)pause_milliseconds * 1000);
    double start = nanoseconds(), cpu = cpu_nanoseconds();
    while (value >= 0) {
        long old = value;
        lap++;
        if (me == 0)
            value = lap == laps || nanoseconds() - start > RING_TIME ? -lap : lap;
        else
            value = next_token(watch, token, old);
        shmem_long_atomic_set(token, value, (me + 1) % processes);
        if (me == 0)
            value = next_token(watch, token, old);
        require(labs(value) == lap);
    }
    double elapsed = nanoseconds() - start, hops = (double)(lap * processes);
    report_figure("cpu", sum_on_pe_0(cpu_nanoseconds() - cpu) / hops);
    shmem_free(token);
    return elapsed / hops;
}

static double ring_wait_until(size_t pause_milliseconds)
{
    return token_ring(WAIT_UNTIL, LAPS, pause_milliseconds);
}

static double ring_test(size_t pause_milliseconds)
{
    return token_ring(TEST, LAPS, pause_milliseconds);
}

static double ring_g(size_t pause_milliseconds)
{
    return token_ring(GET, POLLED_LAPS, pause_milliseconds);
}

static double ring_fetch(size_t pause_milliseconds)
{
    return token_ring(FETCH, POLLED_LAPS, pause_milliseconds);
}

static double ring_compare_swap(size_t pause_milliseconds)
{
    return token_ring(COMPARE_SWAP, POLLED_LAPS, pause_milliseconds);
}

/* All queue for a lock that PE 0 holds through its pause. Each holder counts itself there, and the
 * last one notes the time. */
static double ring_lock(size_t pause_milliseconds)
{
    long *lock = new_word(), *holders = new_word(), *last_release = new_word(), turns = 0;
    if (me == 0)
        shmem_set_lock(lock);
    shmem_barrier_all();
    double start = nanoseconds() + (double)pause_milliseconds * MILLISECOND;
    if (me == 0) {
        usleep((useconds_t)pause_milliseconds * 1000);
        start = nanoseconds();
        shmem_clear_lock(lock);
    }
    do {
        shmem_set_lock(lock);
        shmem_long_p(holders, shmem_long_g(holders, 0) + 1, 0);
        shmem_long_p(last_release, (long)nanoseconds(), 0);
        shmem_clear_lock(lock);
    } while (++turns < LAPS && nanoseconds() - start < RING_TIME);
    double hops = sum_on_pe_0((double)turns), elapsed = (double)*last_release - start;
    require(me != 0 || (double)*holders == hops);
    shmem_free(last_release);
    shmem_free(holders);
    shmem_free(lock);
    return elapsed / hops;
}

const struct kernel waiting_kernels[] = {
    {"late_barrier", .once = late_barrier},
    {"late_after_p", .once = late_after_p},
    {"late_after_putmem", .once = late_after_putmem},
    {"ring_wait_until", .once = ring_wait_until},
    {"ring_test", .once = ring_test},
    {"ring_g", .once = ring_g},
    {"ring_fetch", .once = ring_fetch},
    {"ring_compare_swap", .once = ring_compare_swap},
    {"ring_lock", .once = ring_lock},
    {0},
};
