#include "runtime/job/init.h"

#include "base/upcalls.h"
#include "config.h"

#include "base/settings.h"
#include "base/wait.h"
#include "memheap/fingerprint.h"
#include "memheap/heap.h"
#include "memheap/segments.h"
#include "runtime/coll/team.h"
#include "runtime/inline_map.h"
#include "runtime/job/control.h"
#include "runtime/job/departure.h"
#include "runtime/job/exit_hooks.h"
#include "runtime/job/gateways.h"
#include "runtime/job/global_exit.h"
#include "runtime/job/host.h"
#include "runtime/job/launcher.h"
#include "runtime/job/lifeline.h"
#include "runtime/job/monitor.h"
#include "runtime/job/tool_interface.h"
#include "runtime/transfer.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void load_settings(const char *routine)
{
    struct sh_error error;
    if (!sh_settings_load(&error)) {
        /* Usually every PE has the same bad value, and PE 0's line is enough. */
        if (sh_state.job.me != 0)
            sleep(1);
        sh_die(routine, "%s", error.text);
    }
    if (sh_state.job.me != 0 || sh_state.was_finalized)
        return;
    sh_settings_warn_unknown();
    sh_tool_interface_warn_if_unused();
    if (sh_settings.version || sh_settings.info)
        printf("%s, OpenSHMEM %d.%d\n", PACKAGE_STRING, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
    if (sh_settings.info)
        sh_settings_print(stdout);
    fflush(stdout);
}

static void start_network(void)
{
    sh_net_start(&sh_state.job);
    sh_contexts_join_network();
    sh_state.networked = true;
}

/* Takes the one fence of the whole job, unless a mapping has failed within its only node. Returns
 * whether the node's PEs share their control segments. */
static bool meet_job(const struct sh_job *job)
{
    sh_host_take_stock(job);
    if (job->node_size < job->npes)
        start_network();
    else
        job->exchange_on_host();
    bool shares_control = sh_host_shares_control(job);
    if (!shares_control && !sh_state.networked)
        start_network();
    return shares_control;
}

static bool is_alike_everywhere(const char *routine, uint64_t own, uint64_t *largest)
{
    uint64_t bounds[] = {own, ~own};
    sh_world_agree_max(routine, bounds, 2);
    *largest = bounds[0];
    return bounds[0] == ~bounds[1];
}

static void require_one_program(const char *routine)
{
    uint64_t largest;
    if (sh_state.job.npes == 1 ||
        (is_alike_everywhere(routine, sh_fingerprint_of_build(), &largest) && largest))
        return;
    uint64_t own = sh_fingerprint_of_contents();
    if (is_alike_everywhere(routine, own, &largest))
        return;
    uint64_t me = (uint64_t)sh_state.job.me;
    uint64_t unlike[] = {own == largest ? me : 0, own == largest ? 0 : me};
    sh_world_agree_max(routine, unlike, 2);
    if (me == 0)
        sh_die(routine,
               "PEs %d and %d run different binaries, so their global variables do not match; "
               "start the same executable on every PE",
               (int)unlike[0], (int)unlike[1]);
    sh_world_agree_max(routine, NULL, 0); /* until PE 0 has ended the job */
}

static void settle_reachability(const char *routine)
{
    sh_state.partly_mapped = false;
    for (enum sh_segment segment = 0; segment < SH_SEGMENT_COUNT; segment++)
        sh_state.partly_mapped |= !sh_segment_is_mapped_on_node(segment);
    uint64_t anywhere = sh_state.partly_mapped;
    sh_world_agree_max(routine, &anywhere, 1);
    if (anywhere && !sh_state.networked)
        start_network();
    sh_teams_settle_reachability();
    if (!sh_state.networked)
        return;
    sh_start_gateways(routine, anywhere);
    sh_net_fetch_first_keys(sh_default_context.net);
}

static void start(const char *routine, bool is_profiled)
{
    struct sh_job *job = &sh_state.job;
    sh_exit_hooks_install();
    sh_launcher_connect(routine, job);
    job->agree_max = sh_world_agree_max;
    load_settings(routine);
    sh_host_meet(routine, job);

    /* The control segment comes first: with it the collectives work, and they settle the rest. */
    sh_segments_start(job, sh_control_bytes(job->npes));
    sh_control_share_sleepers();
    sh_lifeline_prepare();
    sh_contexts_start();
    sh_teams_start(sh_control_team_area(), meet_job(job));
    require_one_program(routine);
    sh_segments_share_globals();
    sh_heap_start(&sh_state.heap, job, sh_heap_plan_from_settings());
    settle_reachability(routine);

    /* The tools replace both names of a routine, which then still compare equal. */
    if (is_profiled || sh_tool_interface_is_attached())
        sh_debug("a profiler replaces routines, so none runs inline");
    else
        sh_inline_map_open();
    sh_departure_start();
    sh_monitor_start();
    sh_world_agree_max(routine, NULL, 0);
    sh_wait_start_program(job->npes);
}

static void stop(void)
{
    sh_end_communication();
    sh_inline_map_close();
    sh_wait_set_watcher(NULL);
    sh_teams_stop();
    sh_heap_stop(&sh_state.heap);
    sh_host_leave();
    sh_segments_stop();
    sh_launcher_note_idle();
    sh_state.was_finalized = true;
}

/* Threads may make nested calls, though not at the same time as the first or the last. */
static pthread_mutex_t nesting = PTHREAD_MUTEX_INITIALIZER;

void sh_init(const char *routine, bool is_profiled)
{
    if (sh_state.is_forked_child || sh_global_exit_is_under_way())
        sh_die_uninitialized(routine);
    sh_refuse_in_iteration(routine);
    pthread_mutex_lock(&nesting);
    if (atomic_load(&sh_state.open_inits) == 0)
        start(routine, is_profiled);
    atomic_fetch_add(&sh_state.open_inits, 1);
    pthread_mutex_unlock(&nesting);
}

void sh_finalize(const char *routine)
{
    /* Exit handlers call this in forked children, during a global exit, and a second time. */
    if (atomic_load(&sh_state.open_inits) == 0) {
        if (sh_state.is_forked_child || sh_state.was_finalized || sh_global_exit_is_under_way())
            return;
        sh_die_uninitialized(routine);
    }
    sh_refuse_in_iteration(routine);
    pthread_mutex_lock(&nesting);
    if (atomic_load(&sh_state.open_inits) > 1) {
        sh_drain(&sh_default_context);
        sh_world_agree_max(routine, NULL, 0);
    } else {
        stop();
    }
    atomic_fetch_sub(&sh_state.open_inits, 1);
    pthread_mutex_unlock(&nesting);
}
