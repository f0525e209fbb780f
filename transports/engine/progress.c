/* A thread that sleeps on a descriptor is woken by every message, which would double the latency
 * of a PE that is polling anyway. So while the program is active on a port, the progress thread
 * leaves the descriptor alone and only looks in after a backoff, to see whether the program is
 * still there. */
#include "transports/engine/progress.h"

#include "base/machine.h"
#include "base/range.h"
#include "base/settings.h"
#include "base/sleepers.h"
#include "base/thread.h"
#include "base/upcalls.h"
#include "transports/engine/endpoint.h"
#include "transports/engine/fatal.h"
#include "transports/engine/flush.h"
#include "transports/engine/state.h"
#include "transports/engine/watchdog.h"
#include "transports/engine/work.h"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    NS_PER_SECOND = 1000000000,
    /* A backoff grows while the program stays active, and bounds how late the thread takes over. */
    SHORTEST_BACKOFF_NS = 100000,
    LONGEST_BACKOFF_NS = 4000000, /* each one takes the CPU from the PE for a moment */
    /* With more PEs than CPUs, a polling PE is often off its CPU for this long. */
    CROWDED_BACKOFF_NS = 2000000,
    SPINNER_BACKOFF_NS = 700000, /* it may stop calling at any time, and then waits that out */
    BLOCK_AFTER_NS = 10000000,
    FEW_CREDITS = 32 << 10, /* those of a handful of small batches */
    POLLS_PER_PASS = 16
};

static pthread_t thread;
static atomic_bool must_stop;

/* Counts the polls that did something. */
static atomic_uint events;
static _Thread_local unsigned events_seen;
/* The private ports that this thread has business on, one bit each. */
static _Thread_local uint64_t own_ports;

static struct timespec duration(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static void wake_waiters(void)
{
    /* A waiter that arms just now sees the count instead: see base/sleepers.h. */
    atomic_fetch_add(&events, 1);
    sh_wake(sh_network.job->me);
}

static bool is_older(const _Atomic uint64_t *time_ns, uint64_t now, uint64_t age_ns)
{
    return atomic_load_explicit(time_ns, memory_order_relaxed) + age_ns < now;
}

/* The program's side */

static void mark_active_at(struct sh_port *port, uint64_t now)
{
    atomic_store_explicit(&port->active_ns, now, memory_order_relaxed);
    if (port->armed) {
        port->armed = false;
        port->polled_ns = now;
        atomic_store_explicit(&port->flushed_ns, now, memory_order_relaxed);
        sh_network_wake();
    }
}

static void mark_own(const struct sh_port *port)
{
    if (port->index)
        own_ports |= 1ULL << port->index;
}

void sh_progress_mark_active(struct sh_port *port)
{
    mark_own(port);
    mark_active_at(port, sh_now_ns());
}

static void poll_at(struct sh_port *port, uint64_t now)
{
    mark_active_at(port, now);
    port->polled_ns = now;
    sh_flush_if_due(port, now);
    if (sh_port_poll(port))
        wake_waiters();
}

static void serve_spinner(struct sh_port *port, uint64_t began_ns)
{
    sh_flush_before_wait(port);
    for (uint64_t now = began_ns;; now = sh_now_ns()) {
        poll_at(port, now);
        if (sh_spinner_take_arrival(&port->spinner))
            return;
        if (now - began_ns > SH_SPINNER_WAIT_NS)
            break;
        sh_port_unlock(port);
        if (sh_wait_is_crowded())
            sched_yield();
        sh_port_lock(port);
    }
    atomic_store(&port->active_ns, 0); /* the thread takes over at once */
    sh_network_wake();
}

void sh_progress_after_operation(struct sh_port *port, bool more_follow)
{
    uint64_t now = sh_now_ns();
    /* A stream polls between laps. With much in flight one is starting, and acknowledgements would
     * cut its batches short. */
    if (!port->stream.is_on && port->credits_sent <= FEW_CREDITS &&
        sh_progress_owes_poll(port, now))
        poll_at(port, now);
    sh_spinner_note_operation(&port->spinner, now, port->armed);
    mark_own(port);
    mark_active_at(port, now);
    bool has_spinner = port->spinner.phase == SH_SPINNER_SERVED;
    if (has_spinner != atomic_load_explicit(&port->has_spinner, memory_order_relaxed)) {
        atomic_store_explicit(&port->has_spinner, has_spinner, memory_order_relaxed);
        sh_network_wake(); /* for a fresh backoff */
    }
    if (has_spinner && !more_follow)
        serve_spinner(port, now);
}

void sh_progress_poll(struct sh_port *port)
{
    poll_at(port, sh_now_ns());
}

void sh_progress_pause(struct sh_port *port, struct sh_wait *wait)
{
    mark_own(port);
    sh_port_unlock(port);
    sh_wait_pause(wait);
    sh_port_lock(port);
}

static void poll_if_free(struct sh_port *port, uint64_t now, bool waiting)
{
    if (atomic_load_explicit(&port->contenders, memory_order_relaxed) ||
        pthread_mutex_trylock(&port->lock))
        return;
    if (waiting)
        sh_flush_before_wait(port);
    else /* the program may be testing for the answer to one */
        sh_work_release_held(port);
    sh_spinner_dismiss(&port->spinner);
    atomic_store_explicit(&port->has_spinner, false, memory_order_relaxed);
    poll_at(port, now);
    if (port->index && !port->credits_used && !port->unfinished && !port->lone.held)
        own_ports &= ~(1ULL << port->index);
    sh_port_unlock(port);
}

static bool note_events(void)
{
    unsigned earlier = events_seen;
    events_seen = atomic_load(&events);
    return events_seen != earlier;
}

static bool poll_for_waiter(uint64_t now, bool waiting)
{
    unsigned count = atomic_load(&sh_network.port_count);
    uint64_t ports = own_ports | 1;
    for (unsigned index = 0; index < count && ports; index++, ports >>= 1)
        if (ports & 1)
            poll_if_free(sh_network.ports[index], now, waiting);
    return note_events();
}

/* Hands the ports over to the progress thread, which wakes us when something arrives. */
static bool hand_over(void)
{
    unsigned count = atomic_load(&sh_network.port_count);
    bool was_active = false;
    for (unsigned index = 0; index < count; index++)
        if ((own_ports | 1) >> index & 1)
            was_active |= atomic_exchange(&sh_network.ports[index]->active_ns, 0) != 0;
    struct sh_port *first = sh_network.ports[0]; /* which is the one that peers write through */
    bool needs_nudges =
        sh_sleeper_has(sh_network.job->me, SH_WATCHES) && atomic_load(&first->has_nudgers);
    if (needs_nudges)
        atomic_store(&first->has_sleeper, true);
    if (was_active || needs_nudges)
        sh_network_wake();
    return note_events();
}

/* The progress thread */

struct poll_set {
    struct pollfd descriptors[1 + SH_MAX_PORTS]; /* the doorbell, and then those of `ports` */
    struct sh_port *ports[1 + SH_MAX_PORTS];
    nfds_t count;
    bool again_soon; /* some port needs another look soon */
    bool again_now;  /* or at once */
    bool saw_traffic;
    bool is_blind; /* some port is left to the thread, and has nothing that would wake it */
};

static bool is_active(const struct sh_port *port, uint64_t now)
{
    return !is_older(&port->active_ns, now,
                     sh_wait_is_crowded() ? CROWDED_BACKOFF_NS : SHORTEST_BACKOFF_NS);
}

static void arm(struct sh_port *port, struct poll_set *set)
{
    int descriptor = sh_network.transport->arm(port->endpoint);
    if (descriptor >= 0) {
        set->ports[set->count] = port;
        set->descriptors[set->count++] = (struct pollfd){.fd = descriptor, .events = POLLIN};
    }
    bool is_blind = descriptor == SH_ARM_NEVER || port->descriptor == SH_DESCRIPTOR_SILENT;
    port->armed = descriptor >= 0 && !is_blind;
    set->again_now |= descriptor == SH_ARM_AGAIN;
    set->is_blind |= is_blind;
    /* Not every transport signals when it can go on with a send. */
    set->again_soon |= is_blind || port->unfinished || port->held.count;
}

/* Returns whether nothing is left. Traffic that a whole sleep did not notice shows that the
 * descriptor stays silent, as some providers' do. */
static bool drain(struct sh_port *port, struct poll_set *set)
{
    int polls = 0;
    for (; polls < POLLS_PER_PASS && sh_port_poll(port); polls++) {
        set->saw_traffic = true;
        if (port->progressed && port->descriptor == SH_DESCRIPTOR_SLEPT_THROUGH)
            port->descriptor = SH_DESCRIPTOR_SILENT;
    }
    if (port->descriptor == SH_DESCRIPTOR_SLEPT_THROUGH)
        port->descriptor = SH_DESCRIPTOR_TRUSTED;
    return polls < POLLS_PER_PASS;
}

static void serve(struct sh_port *port, uint64_t now, struct poll_set *set)
{
    if (is_active(port, now) && !is_older(&port->flushed_ns, now, 2 * SH_FLUSH_EVERY_NS)) {
        set->again_soon = true;
        return;
    }
    /* Whoever holds the lock is most likely polling. Queueing behind it would only slow it down. */
    if (is_older(&port->flushed_ns, now, BLOCK_AFTER_NS)) {
        sh_port_lock(port);
    } else if (pthread_mutex_trylock(&port->lock)) {
        set->again_soon = true;
        return;
    }
    port->armed = false;
    bool is_drained = drain(port, set);
    sh_flush_on_timer(port, now);
    if (is_active(port, now))
        set->again_soon = true;
    else if (!is_drained) /* arming now would not announce what is left */
        set->again_now = true;
    else
        arm(port, set);
    sh_port_unlock(port);
}

static uint64_t next_backoff(const struct poll_set *set, uint64_t last_ns)
{
    if (sh_wait_is_crowded() && !set->is_blind)
        return CROWDED_BACKOFF_NS;
    /* A peer that has asked once is likely to ask again, and waits out the backoff each time. */
    if (last_ns < SHORTEST_BACKOFF_NS || (set->is_blind && set->saw_traffic))
        return SHORTEST_BACKOFF_NS;
    uint64_t longer_ns = last_ns + last_ns / 2;
    bool has_spinner = /* only the first port receives requests */
        atomic_load_explicit(&sh_network.ports[0]->has_spinner, memory_order_relaxed);
    return sh_min(longer_ns, has_spinner ? SPINNER_BACKOFF_NS : LONGEST_BACKOFF_NS);
}

static void judge_descriptors(const struct poll_set *set, bool slept_through)
{
    for (nfds_t i = 1; i < set->count; i++) {
        if (set->descriptors[i].revents)
            set->ports[i]->descriptor = SH_DESCRIPTOR_TRUSTED;
        else if (slept_through && set->ports[i]->descriptor == SH_DESCRIPTOR_TRUSTED)
            set->ports[i]->descriptor = SH_DESCRIPTOR_SLEPT_THROUGH;
    }
}

/* Returns whether a port ended it. That counts as traffic even if a poll reports none, as when a
 * provider emulates RDMA. The doorbell starts the backoff afresh. */
static bool sleep_on(struct poll_set *set, uint64_t ns, uint64_t *backoff_ns)
{
    struct timespec limit = duration(ns);
    int ready = ppoll(set->descriptors, set->count, &limit, NULL);
    judge_descriptors(set, ready == 0 && ns > LONGEST_BACKOFF_NS);
    eventfd_t rings;
    if (ready > 0 && set->descriptors[0].revents) {
        eventfd_read(sh_network.doorbell, &rings);
        *backoff_ns = 0;
        ready--;
    }
    return ready > 0;
}

static void *run(void *unused)
{
    (void)unused;
    bool woken_by_port = false;
    uint64_t backoff_ns = 0, checked_ns = sh_now_ns();
    while (!atomic_load(&must_stop)) {
        uint64_t now = sh_now_ns();
        if (now - checked_ns >= SH_WATCHDOG_PERIOD_NS) {
            checked_ns = now;
            sh_watchdog_check();
        }
        sh_network_die_if_failed();
        struct poll_set set = {.descriptors = {{.fd = sh_network.doorbell, .events = POLLIN}},
                               .count = 1,
                               .saw_traffic = woken_by_port};
        unsigned count = atomic_load(&sh_network.port_count);
        for (unsigned index = 0; index < count; index++)
            serve(sh_network.ports[index], now, &set);

        if (set.saw_traffic)
            wake_waiters();

        backoff_ns = set.again_soon ? next_backoff(&set, backoff_ns) : 0;
        uint64_t timeout_ns =
            set.again_soon ? backoff_ns : checked_ns + SH_WATCHDOG_PERIOD_NS - now;
        woken_by_port = sleep_on(&set, set.again_now ? 0 : timeout_ns, &backoff_ns);
    }
    return NULL;
}

void sh_progress_start(void)
{
    /* Any wait calls these, so no wait may hold a port's lock. They never block on one, nor die. */
    static const struct sh_wait_network hooks = {poll_for_waiter, hand_over};
    sh_network.doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (sh_network.doorbell < 0)
        sh_die(NULL, "cannot create an event descriptor: %m; raise ulimit -n");
    atomic_store(&must_stop, false);
    thread = sh_thread_start("symheap-net", run, NULL);
    sh_wait_set_network(&hooks);
}

void sh_progress_stop(void)
{
    sh_wait_set_network(NULL);
    atomic_store(&must_stop, true);
    sh_network_wake();
    pthread_join(thread, NULL);
    sh_network_die_if_failed(); /* since the thread last looked */
    close(sh_network.doorbell);
    sh_network.doorbell = -1;
}
