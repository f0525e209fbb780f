#include "base/wait.h"

#include "base/machine.h"
#include "base/range.h"
#include "base/upcalls.h"

#include <sched.h>
#include <time.h>

enum {
    SPINS = 512,
    /* Longer than most waits of balanced PEs, which then never pay for a wake-up. */
    YIELD_FOR_NS = 2000000,
    POLL_AFTER_TRAFFIC_NS = 100000,
    SHORT_SLEEP_NS = 300000,
    POLLS_PER_YIELD = 512, /* in a row, so that no yield falls within a round trip */
    /* A sleep is a share of the time waited so far, which bounds the delay that it adds. */
    SLEEP_SHARE = 16,
    LONG_SLEEP_NS = 10000000,
    LONG_SLEEP_SHARE = 32,
    /* Long waits wake rarely: in a virtual machine, each wake-up can cost 70 us of CPU time. */
    LONGEST_SLEEP_NS = 50000000,
    SHORTEST_WATCH_GAP_NS = 200000000,
    /* Naming a remote PE that has left takes two such gaps and a short one, all within 2 s. */
    LONGEST_WATCH_GAP_NS = 500000000,
    FAILED_TESTS_PER_YIELD = 16
};

unsigned sh_wait_spin_limit;
static bool crowded;
static const struct sh_wait_network *network;
static void (*watcher)(struct sh_wait *wait);

static void choose_spin_limit(void)
{
    sh_wait_spin_limit = crowded || network ? 0 : SPINS;
}

void sh_wait_set_crowded(bool is_crowded)
{
    crowded = is_crowded;
    choose_spin_limit();
}

bool sh_wait_is_crowded(void)
{
    return crowded;
}

void sh_wait_set_network(const struct sh_wait_network *hooks)
{
    network = hooks;
    choose_spin_limit();
}

void sh_wait_set_watcher(void (*watch)(struct sh_wait *wait))
{
    watcher = watch;
}

/* Returns whether traffic cut the sleep short. */
static bool sleep_after(uint64_t idle_ns, bool in_queue)
{
    uint64_t longest_ns = in_queue ? LONG_SLEEP_NS : LONGEST_SLEEP_NS;
    uint64_t ns = sh_max(sh_min(idle_ns / SLEEP_SHARE, LONG_SLEEP_NS),
                         sh_min(idle_ns / LONG_SLEEP_SHARE, longest_ns));
    if (network)
        return network->sleep(ns);
    nanosleep(&(struct timespec){.tv_nsec = (long)ns}, NULL);
    return false;
}

/* Where one message came, more are likely, and polling answers them sooner than waking does. */
static void poll_for(struct sh_wait *wait, uint64_t now, uint64_t ns)
{
    if (wait->poll_until_ns < now + ns)
        wait->poll_until_ns = now + ns;
}

/* The gaps double, since watching a remote PE wakes both ends. */
static bool is_watch_due(const struct sh_wait *wait, uint64_t now)
{
    uint64_t gap_ns = now - wait->watched_at_ns;
    if (gap_ns <= SHORTEST_WATCH_GAP_NS)
        return false;
    return wait->pe_has_left ||
           gap_ns > sh_min(wait->watched_at_ns - wait->idle_since_ns, LONGEST_WATCH_GAP_NS);
}

void sh_wait_slowly(struct sh_wait *wait)
{
    uint64_t now = sh_now_ns();
    if (!wait->idle_since_ns) {
        wait->idle_since_ns = wait->watched_at_ns = now;
        wait->poll_until_ns = now + YIELD_FOR_NS;
    }
    if (is_watch_due(wait, now) && watcher && wait->pe != SH_WAIT_UNWATCHED) {
        wait->watched_at_ns = now;
        watcher(wait);
    } else if (now >= wait->poll_until_ns) {
        if (sleep_after(now - wait->idle_since_ns, wait->in_queue)) {
            /* A sleep that was cut short so soon did not pay. */
            uint64_t woken = sh_now_ns();
            poll_for(wait, woken,
                     woken - now < SHORT_SLEEP_NS && !crowded ? YIELD_FOR_NS
                                                              : POLL_AFTER_TRAFFIC_NS);
        }
    } else if (network && network->poll(now, true)) {
        wait->spins = 0;
        poll_for(wait, now, POLL_AFTER_TRAFFIC_NS);
    } else if (!network || crowded || ++wait->spins % POLLS_PER_YIELD == 0) {
        sched_yield();
    }
}

void sh_wait_after_failed_test(void)
{
    static _Thread_local unsigned failures;
    if (network && network->poll(sh_now_ns(), false))
        return;
    if (crowded && ++failures % FAILED_TESTS_PER_YIELD == 0)
        sched_yield();
}
