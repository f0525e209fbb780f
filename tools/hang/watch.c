/* Many PEs may want a report at once, and one is enough. So each sends a request to PE 0, which
 * asks all PEs and prints. A PE that is not then asked, as PE 0 may be stopped, tries the next. */
#include "tools/hang/watch.h"

#include "base/machine.h"
#include "base/settings.h"
#include "base/thread.h"
#include "tools/hang/report.h"
#include "tools/hang/stuck.h"
#include "tools/record/area.h"
#include "tools/record/job.h"
#include "tools/record/query.h"
#include "tools/record/symbols.h"
#include "tools/record/threads.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum request { NO_REQUEST, REPORT, REPORT_AND_END };

enum { TICK_NS = 50000000, LONGEST_TICK_NS = 2 * TICK_NS };
static const uint64_t PATIENCE_NS = 3000000000;
static const uint64_t PATIENCE_ONCE_ASKED_NS = 20000000000;

enum watch_state { STOPPED, CHANGING, RUNNING };

struct own_request {
    enum request request;
    int next_pe;
    uint64_t repeat_at_ns;
};

static struct sh_watch_hooks hooks;
static atomic_bool signalled;
static uint64_t *requests; /* in the area, by the PE that wrote each */
static _Atomic enum watch_state state;
static pthread_t watcher;
static pthread_mutex_t stop_lock;
static pthread_cond_t stop_asked;
static bool must_stop;

static void on_signal(int number)
{
    (void)number;
    atomic_store(&signalled, true);
}

void sh_watch_catch_signal(void)
{
    struct sigaction action;
    /* oshrun has it ignored, for the sake of a script that the PE may run under. */
    if (sigaction(SIGUSR1, NULL, &action) != 0 ||
        (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN))
        return;
    action = (struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
}

/* During init, when no other PE can be asked. */
static void watch_alone(const struct sh_thread *stuck)
{
    if (stuck)
        sh_tools.runtime->die(stuck->routine->name,
                              "blocked for %g s at %s; check that every PE starts and calls it, "
                              "or raise --hang-timeout",
                              sh_settings.hang_timeout, sh_site_text(stuck->caller).text);
}

static void send_request(struct own_request *own, enum request request, uint64_t now_ns)
{
    if (request > own->request)
        *own = (struct own_request){.request = request};
    if (own->request == NO_REQUEST || now_ns < own->repeat_at_ns)
        return;
    sh_tools.runtime->set(&requests[sh_tools.me], own->request, own->next_pe);
    own->repeat_at_ns = now_ns + PATIENCE_NS;
    if (own->next_pe < sh_tools.me)
        own->next_pe++;
}

/* A report is being made, which also serves a signal that has just come. */
static void note_report(struct own_request *own)
{
    atomic_store(&signalled, false);
    if (own->request == REPORT)
        own->request = NO_REQUEST;
    own->repeat_at_ns = sh_now_ns() + PATIENCE_ONCE_ASKED_NS;
}

static int find_request(enum request request)
{
    for (int pe = 0; pe < sh_tools.npes; pe++) {
        if (sh_area_read(&requests[pe]) == request)
            return pe;
    }
    return -1;
}

static void serve_requests(struct own_request *own)
{
    int stuck_pe = find_request(REPORT_AND_END);
    if (stuck_pe < 0 && find_request(REPORT) < 0)
        return;
    struct sh_status *statuses = sh_query_statuses(0, sh_tools.npes);
    if (stuck_pe < 0)
        sh_say("report on SIGUSR1; where the PEs are:");
    else
        sh_say("PE %d has been blocked for %g s; where the PEs are:", stuck_pe,
               sh_settings.hang_timeout);
    sh_report_print(statuses, sh_tools.npes);
    free(statuses);
    if (stuck_pe >= 0) {
        hooks.before_ending();
        sh_tools.runtime->die(NULL, "ending the job as hung; if it is only slow, raise "
                                    "--hang-timeout");
    }
    note_report(own);
    for (int pe = 0; pe < sh_tools.npes; pe++) {
        uint64_t served = REPORT;
        __atomic_compare_exchange_n(&requests[pe], &served, NO_REQUEST, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    }
}

/* False once the thread is to stop. */
static bool wait_for_tick(void)
{
    uint64_t tick_ns = sh_now_ns() + TICK_NS;
    pthread_mutex_lock(&stop_lock);
    while (!must_stop && sh_condition_wait(&stop_asked, &stop_lock, tick_ns)) {
    }
    bool goes_on = !must_stop;
    pthread_mutex_unlock(&stop_lock);
    return goes_on;
}

static void *watch(void *unused)
{
    struct own_request own = {NO_REQUEST};
    while (wait_for_tick()) {
        uint64_t now_ns = sh_now_ns();
        const struct sh_thread *stuck = sh_find_stuck_thread(LONGEST_TICK_NS);
        if (!sh_tools_are_connected()) {
            watch_alone(stuck);
            continue;
        }
        hooks.tick();
        if (sh_query_answer())
            note_report(&own);
        send_request(&own,
                     stuck                                ? REPORT_AND_END
                     : atomic_exchange(&signalled, false) ? REPORT
                                                          : NO_REQUEST,
                     now_ns);
        serve_requests(&own);
    }
    return unused;
}

void sh_watch_connect(struct sh_watch_hooks given)
{
    hooks = given;
    requests = sh_area_take((size_t)sh_tools.npes, sizeof *requests);
}

void sh_watch_start(void)
{
    enum watch_state expected = STOPPED;
    if (!atomic_compare_exchange_strong(&state, &expected, CHANGING))
        return;
    pthread_mutex_init(&stop_lock, NULL);
    sh_condition_init(&stop_asked);
    must_stop = false;
    watcher = sh_thread_start(SH_WATCH_THREAD_NAME, watch, NULL);
    atomic_store(&state, RUNNING);
}

void sh_watch_stop(void)
{
    enum watch_state expected = RUNNING;
    if (!atomic_compare_exchange_strong(&state, &expected, CHANGING))
        return;
    pthread_mutex_lock(&stop_lock);
    must_stop = true;
    pthread_cond_signal(&stop_asked);
    pthread_mutex_unlock(&stop_lock);
    pthread_join(watcher, NULL);
    pthread_cond_destroy(&stop_asked);
    pthread_mutex_destroy(&stop_lock);
    atomic_store(&state, STOPPED);
}
