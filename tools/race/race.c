#include "tools/race/race.h"

#include "base/thread.h"
#include "tools/race/allocator.h"
#include "tools/race/buffers.h"
#include "tools/race/collectives.h"
#include "tools/race/history.h"
#include "tools/race/inbox.h"
#include "tools/race/local.h"
#include "tools/race/ordering.h"
#include "tools/race/releases.h"
#include "tools/race/report.h"
#include "tools/race/sites.h"
#include "tools/race/threads.h"
#include "tools/race/transfers.h"
#include "tools/race/watched.h"
#include "tools/record/job.h"

#include "base/machine.h"

enum { SHORTEST_NAP_NS = 100000, LONGEST_NAP_NS = 20000000, ALIGNMENT_SLACK = 4096 };

static pthread_t checker;
static pthread_mutex_t stop_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stop_asked;
static bool must_stop;

/* The thread that drains while the program computes or waits. */
static void *keep_draining(void *unused)
{
    sh_race_disregard_thread();
    pthread_mutex_lock(&stop_lock);
    for (uint64_t nap_ns = SHORTEST_NAP_NS; !must_stop;) {
        sh_condition_wait(&stop_asked, &stop_lock, sh_now_ns() + nap_ns);
        pthread_mutex_unlock(&stop_lock);
        bool is_busy = sh_tools_open_inits() && sh_inbox_drain() >= sh_rings.length / 2;
        nap_ns = is_busy ? SHORTEST_NAP_NS : sh_min(2 * nap_ns, LONGEST_NAP_NS);
        pthread_mutex_lock(&stop_lock);
    }
    pthread_mutex_unlock(&stop_lock);
    return unused;
}

static size_t area_bytes(int npes)
{
    if (npes > SH_RACE_PES)
        sh_tools.runtime->die("--check-races", "%d PEs are too many; use at most %d", npes,
                              SH_RACE_PES);
    return sh_rings_bytes(npes) + sh_releases_bytes(npes) + sh_history_bytes() + sh_sites_bytes() +
           ALIGNMENT_SLACK;
}

void sh_race_prepare(void)
{
    sh_tools.runtime->prepare_for_races(area_bytes);
    sh_race_threads_prepare();
    sh_condition_init(&stop_asked);
}

void sh_race_connect(void)
{
    sh_rings_connect();
    sh_releases_connect();
    sh_history_connect();
    sh_sites_connect();
    sh_inbox_open();
    sh_outbox_open();
    sh_buffers_open();
}

void sh_race_start(void)
{
    sh_allocator_probe();
    sh_agent_self();
    sh_local_watch_segments();
    must_stop = false;
    checker = sh_thread_start("symheap-races", keep_draining, NULL);
    sh_race_threads_listen(true);
}

void sh_race_before_exit(void)
{
    if (sh_race_enter()) {
        sh_local_close_streams(sh_agent_self());
        sh_inbox_drain();
        sh_race_leave();
    }
}

void sh_race_disconnect(void)
{
    sh_race_threads_listen(false);
    for (enum sh_watched range = 0; range < (enum sh_watched)SH_WATCHED_RANGES; range++)
        sh_watch_none(range);
    pthread_mutex_lock(&stop_lock);
    must_stop = true;
    pthread_cond_signal(&stop_asked);
    pthread_mutex_unlock(&stop_lock);
    pthread_join(checker, NULL);
    sh_inbox_drain();
    sh_requests_forget();
    sh_buffers_close();
    sh_outbox_close();
    sh_inbox_close();
    sh_releases_close();
}

static struct sh_agent *agent_in_call(void)
{
    struct sh_agent *agent = sh_agent_self();
    if (agent->open_count)
        sh_local_close_streams(agent);
    return agent;
}

void sh_race_before_transfer(const struct sh_call *call)
{
    sh_transfer_begins(agent_in_call(), call);
}

void sh_race_after_transfer(const struct sh_call *call)
{
    sh_transfer_has_returned(agent_in_call(), call);
    if (call->routine
            ->is_on_stream) /* streams are not followed, so this takes the most to be known */
        sh_order_quiet(agent_in_call(), call->ctx);
}

static void quiet_contexts_of(struct sh_agent *agent, shmem_team_t team)
{
    for (const struct sh_handle *handle = sh_handles_first(); handle; handle = handle->next)
        if (handle->kind == SH_HANDLE_CONTEXT && handle->live && handle->team == team)
            sh_order_quiet(agent, (shmem_ctx_t)(uintptr_t)handle->key);
}

/* A team's destruction need not wait for anyone, and nothing follows the last finalize. */
static bool meets(const struct sh_call *call, const struct sh_thread *thread, bool is_last_finalize)
{
    return call->routine->kind >= SH_CALL_FIRST_COLLECTIVE && thread->group &&
           call->routine->kind != SH_CALL_DESTROY_TEAM && !is_last_finalize;
}

static void before_collective(struct sh_agent *agent, const struct sh_call *call,
                              const struct sh_thread *thread)
{
    enum sh_call_kind kind = call->routine->kind;
    if (kind == SH_CALL_BARRIER || kind == SH_CALL_ALLOCATE || kind == SH_CALL_FINALIZE)
        sh_order_quiet(agent, SHMEM_CTX_DEFAULT);
    else if (kind == SH_CALL_SYNC)
        sh_local_finish_stores(agent);
    if (call->routine->starts_request)
        sh_request_begins(agent, call, thread);
    else
        sh_collective_begins(agent, call, thread);
    if (kind == SH_CALL_ALLOCATE)
        sh_report_set_allocating(true);
}

void sh_race_before(const struct sh_call *call, const struct sh_thread *thread)
{
    enum sh_call_kind kind = call->routine->kind;
    if (kind == SH_CALL_INIT || kind == SH_CALL_LOCAL)
        return;
    struct sh_agent *agent = agent_in_call();
    if (kind == SH_CALL_FENCE)
        sh_order_fence(agent, call->ctx);
    else if (kind == SH_CALL_QUIET && call->details)
        sh_order_quiet_of_pes(agent, call);
    else if (kind == SH_CALL_QUIET || kind == SH_CALL_DESTROY_CONTEXT)
        sh_order_quiet(agent, call->ctx);
    else if (kind == SH_CALL_DESTROY_TEAM)
        quiet_contexts_of(agent, call->details->team);
    else if (kind == SH_CALL_CLEAR_LOCK)
        sh_order_lock_cleared(agent, call->dest);
    else if (meets(call, thread, kind == SH_CALL_FINALIZE && sh_tools_open_inits() == 1))
        before_collective(agent, call, thread);
}

void sh_race_after(const struct sh_call *call, const struct sh_thread *thread, const void *result)
{
    enum sh_call_kind kind = call->routine->kind;
    if (kind == SH_CALL_INIT || !sh_tools_are_connected())
        return;
    if (kind == SH_CALL_LOCAL) {
        if (call->dest && !sh_range_size(sh_watched_range(SH_WATCHED_NEIGHBOURS)))
            sh_local_watch_neighbours();
        return;
    }
    if (kind == SH_CALL_ALLOCATE)
        sh_report_set_allocating(false);
    struct sh_agent *agent = agent_in_call();
    if (kind == SH_CALL_WAIT || kind == SH_CALL_TEST) {
        sh_order_wait(agent, call, result);
    } else if (kind == SH_CALL_SET_LOCK ||
               (kind == SH_CALL_TEST_LOCK && *(const int *)result == 0)) {
        sh_order_lock_taken(agent, call->dest);
    } else if (kind == SH_CALL_TEST_REQUEST || kind == SH_CALL_WAIT_REQUEST) {
        const struct sh_started *started =
            *(const int *)result == 0 ? sh_started_find(call->details->request) : NULL;
        if (started)
            sh_request_is_complete(agent, started);
    } else if (meets(call, thread, false) && call->routine->starts_request) {
        sh_request_has_started(call);
    } else if (meets(call, thread, false)) {
        sh_collective_has_returned(agent, call, thread, result);
    }
    if (kind == SH_CALL_ALLOCATE)
        sh_local_watch_segments();
}
