#include "base/wait.h"

#include "base/machine.h"
#include "base/sleepers.h"
#include "base/upcalls.h"

#include <sched.h>

enum {
    SPINS = 512,
    POLLS_PER_YIELD = 512, /* of the network in a row, so that no yield falls within a round trip */

    /* A wake-up takes up to 100 us, so a PE with a core of its own polls for twice as long as its
     * recent waits took. Others poll for about as long as balanced PEs take turns. */
    SHORTEST_POLL_NS = 10000000,
    LONGEST_POLL_NS = 1000000000,
    CROWDED_POLL_NS = 2000000,
    RECENT_SECONDS = 10,
    POLL_AFTER_TRAFFIC_NS = 100000,
    SHORT_SLEEP_NS = 300000,
    POLL_AFTER_SHORT_SLEEP_NS = 2000000,
    LONGEST_STREAM_POLL_NS = 100000000, /* where short sleeps keep coming */
    POLL_WHILE_ARMED_NS = 20000,        /* see sleepers.h */
    SPIN_WHILE_ARMED_NS = 4000,

    SHORTEST_WATCH_GAP_NS = 200000000,
    /* Naming a remote PE that has left takes two such gaps and a short one, all within 2 s. */
    LONGEST_WATCH_GAP_NS = 500000000
};

/* A sleep's time limit is a share of the time waited so far, which bounds the delay that it adds
 * where no wake-up comes. In a virtual machine, each expiry can cost 70 us of CPU time. */
struct timer {
    uint64_t share, shortest_ns, longest_ns;
};
/* The runtime announces all its stores, so this one serves only the watcher. */
static const struct timer runtime_timer = {2, 10000000, 100000000};
/* The program may also store plainly: through shmem_ptr, from another thread, or by the first
 * release's inline routines. */
enum { VARIABLES_TIMER_NS = 2000000 };
static struct timer variables_timer = {32, VARIABLES_TIMER_NS, 50000000};
/* Once it is seen to. Round a ring, each PE waits for the sum of all the others' delays, so the
 * share must be well below one in their number. */
static struct timer plain_store_timer = {32, 20000, 50000000};
enum { SHARE_PER_PE = 2, SMALLEST_SHARE = 8192, PLAIN_STORE_WAITS = 8 };

/* A yield to a busy process loses a whole scheduler slice, while a sleeper that is woken takes the
 * CPU back. So after three slow yields within a few waits, the next waits sleep at once. They are
 * few enough to cost about one slice if the CPU is free again. */
enum {
    SLOW_YIELD_NS = 500000,
    TURN_NS = 100000,      /* on top of that, for each PE that shares the CPU */
    SLOW_YIELD_WEIGHT = 8, /* and each wait takes one off */
    TOLERATED_WEIGHT = 2 * SLOW_YIELD_WEIGHT,
    SHUNNING_WAITS = 256,
    SHUNNING_NS = 250000000
};
struct sh_wait_load sh_wait_load = {1, SLOW_YIELD_NS};

static _Thread_local struct history {
    uint64_t long_wait_ns, long_wait_at_ns;
    unsigned plain_store_waits; /* how many more waits will expect one */
    unsigned slow_yield_weight, shunning_waits;
    uint64_t shun_until_ns;
} history;

unsigned sh_wait_spin_limit;
bool sh_wait_crowded, sh_wait_follows_reads, sh_wait_follows_atomics;
static bool overlapping;
static const struct sh_wait_network *network;
static void (*watcher)(struct sh_wait *wait);

SH_UNORDERED_STORES static void choose_what_to_follow(void)
{
    sh_wait_follows_reads = sh_wait_crowded || overlapping;
    sh_wait_follows_atomics = sh_wait_crowded || overlapping || network;
}

static void choose_spin_limit(void)
{
    sh_wait_spin_limit = sh_wait_crowded || network ? 0 : SPINS;
    choose_what_to_follow();
}

void sh_wait_set_overlapping(bool on)
{
    overlapping = on;
    choose_what_to_follow();
}

void sh_wait_set_load(int pes, int cpus)
{
    sh_wait_crowded = pes > cpus;
    size_t pes_per_cpu = ((size_t)pes - 1) / sh_max((size_t)cpus, 1) + 1;
    sh_wait_load = (struct sh_wait_load){pes_per_cpu, SLOW_YIELD_NS + TURN_NS * pes_per_cpu};
    /* Or hundreds of sleepers would fill the CPU with their expiries. */
    variables_timer.shortest_ns = sh_max(VARIABLES_TIMER_NS, TURN_NS * pes_per_cpu);
    choose_spin_limit();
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

void sh_wait_start_program(int npes)
{
    history = (struct history){0};
    plain_store_timer.share =
        sh_max(variables_timer.share, sh_min(SHARE_PER_PE * (size_t)npes, SMALLEST_SHARE));
}

static uint64_t first_poll_ns(uint64_t now)
{
    if (sh_wait_crowded)
        return CROWDED_POLL_NS;
    if (now - history.long_wait_at_ns > RECENT_SECONDS * UINT64_C(1000000000))
        history.long_wait_ns = 0;
    return sh_max(SHORTEST_POLL_NS, sh_min(2 * history.long_wait_ns, LONGEST_POLL_NS));
}

static void begin(struct sh_wait *wait, uint64_t now)
{
    wait->idle_since_ns = wait->watched_at_ns = now;
    wait->shuns_yield = history.shunning_waits && now < history.shun_until_ns;
    if (wait->shuns_yield) {
        history.shunning_waits--;
        return;
    }
    history.slow_yield_weight -= history.slow_yield_weight > 0;
    wait->poll_until_ns = now + first_poll_ns(now);
}

static void yield(const struct sh_wait *wait, uint64_t now)
{
    sched_yield();
    uint64_t back = sh_now_ns();
    /* Within a long wait, somebody's brief use of the CPU is no sign. */
    if (back - now < sh_max(sh_wait_load.slow_yield_ns, now - wait->idle_since_ns))
        return;
    history.slow_yield_weight += SLOW_YIELD_WEIGHT;
    if (history.slow_yield_weight > TOLERATED_WEIGHT) {
        history.slow_yield_weight = TOLERATED_WEIGHT;
        history.shunning_waits = SHUNNING_WAITS;
        history.shun_until_ns = back + SHUNNING_NS;
    }
}

static void remember(uint64_t waited_ns, uint64_t now)
{
    if (waited_ns > LONGEST_POLL_NS) { /* polling did not pay */
        history.long_wait_ns = 0;
    } else if (2 * waited_ns > history.long_wait_ns) {
        history.long_wait_ns = sh_max(history.long_wait_ns, waited_ns);
        history.long_wait_at_ns = now;
    }
}

static uint64_t sleep_limit_ns(const struct sh_wait *wait, uint64_t waited_ns)
{
    const struct timer *timer = &runtime_timer;
    if (wait->on_variables)
        timer = history.plain_store_waits ? &plain_store_timer : &variables_timer;
    else if (wait->unannounced)
        timer = &plain_store_timer;
    return sh_max(timer->shortest_ns, sh_min(waited_ns / timer->share, timer->longest_ns));
}

static void poll_for(struct sh_wait *wait, uint64_t now, uint64_t ns)
{
    wait->poll_until_ns = sh_max(wait->poll_until_ns, now + ns);
}

/* Where one message or store came, more are likely, and polling meets them sooner than waking. */
static void note_traffic(struct sh_wait *wait, uint64_t now, uint64_t poll_ns)
{
    wait->ticket = 0;
    wait->timed_out = false;
    poll_for(wait, now, poll_ns);
}

static void arm(struct sh_wait *wait, struct sh_range variables)
{
    if (sh_range_size(variables) && !wait->on_variables) {
        sh_sleeper_watch(variables);
        wait->on_variables = true;
    }
    wait->ticket = sh_sleeper_arm(wait->on_variables ? SH_SLEEPS | SH_WATCHES : SH_SLEEPS);
    poll_for(wait, sh_now_ns(), wait->shuns_yield ? SPIN_WHILE_ARMED_NS : POLL_WHILE_ARMED_NS);
}

/* How long to poll after a wake-up, in case it does not end the wait. */
static uint64_t poll_after_sleep_ns(struct sh_wait *wait, uint64_t slept_ns)
{
    bool did_not_pay = slept_ns < SHORT_SLEEP_NS;
    if (sh_wait_crowded) /* where polling takes others' time, unless it spares a writer its calls */
        return did_not_pay && wait->on_variables && !network && !wait->shuns_yield
                   ? POLL_AFTER_SHORT_SLEEP_NS
                   : POLL_AFTER_TRAFFIC_NS;
    size_t doubled_ns = sh_min(2 * (size_t)wait->stream_poll_ns, LONGEST_STREAM_POLL_NS);
    wait->stream_poll_ns =
        did_not_pay ? (uint32_t)sh_max(POLL_AFTER_SHORT_SLEEP_NS, doubled_ns) : 0;
    return sh_max(POLL_AFTER_TRAFFIC_NS, wait->stream_poll_ns);
}

static void sleep_once(struct sh_wait *wait, uint64_t now)
{
    bool saw_traffic = network && network->hand_over();
    if (!saw_traffic)
        sh_sleeper_sleep(wait->ticket, sleep_limit_ns(wait, now - wait->idle_since_ns));
    uint64_t woken = sh_now_ns();
    remember(woken - wait->idle_since_ns, woken);
    wait->timed_out = true;
    if (saw_traffic || sh_sleeper_was_woken(wait->ticket))
        note_traffic(wait, woken, poll_after_sleep_ns(wait, woken - now));
}

static void poll_once(struct sh_wait *wait, uint64_t now)
{
    remember(now - wait->idle_since_ns, now);
    if (network && network->poll(now, true)) {
        wait->spins = 0;
        note_traffic(wait, now, POLL_AFTER_TRAFFIC_NS);
    } else if (wait->shuns_yield) {
        sh_cpu_relax();
    } else if (!network || sh_wait_crowded || ++wait->spins % POLLS_PER_YIELD == 0) {
        yield(wait, now);
    }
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

void sh_wait_watch(struct sh_wait *wait)
{
    if (watcher && wait->pe != SH_WAIT_UNWATCHED)
        watcher(wait);
}

void sh_wait_slowly(struct sh_wait *wait, struct sh_range variables)
{
    if (sh_in_iteration()) {
        bool is_first = !wait->spins;
        wait->spins = 1;
        sh_iteration_pause(wait, variables, is_first);
        return;
    }
    uint64_t now = sh_now_ns();
    if (!wait->idle_since_ns)
        begin(wait, now);
    if (is_watch_due(wait, now) && watcher && wait->pe != SH_WAIT_UNWATCHED) {
        wait->watched_at_ns = now;
        watcher(wait);
    } else if (now < wait->poll_until_ns) {
        poll_once(wait, now);
    } else if (!wait->ticket) {
        arm(wait, variables);
    } else {
        sleep_once(wait, now);
    }
}

void sh_wait_end_slowly(const struct sh_wait *wait)
{
    if (wait->timed_out && !sh_sleeper_was_woken(wait->ticket))
        history.plain_store_waits = PLAIN_STORE_WAITS;
    else if (history.plain_store_waits)
        history.plain_store_waits--;
    sh_sleeper_unwatch();
}

bool sh_wait_serve_network(bool blocked)
{
    return network && network->poll(sh_now_ns(), blocked);
}
