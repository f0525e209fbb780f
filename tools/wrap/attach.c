/* This library is preloaded into every process that the launcher starts, shells included. So it is
 * not linked to libshmem, and does nothing until it finds libshmem in the process. */
#include "tools/wrap/attach.h"

#include "base/settings.h"
#include "tools/check/check.h"
#include "tools/hang/watch.h"
#include "tools/profile/endings.h"
#include "tools/race/race.h"
#include "tools/record/area.h"
#include "tools/record/blocks.h"
#include "tools/record/call_site.h"
#include "tools/record/findings.h"
#include "tools/record/handles.h"
#include "tools/record/job.h"
#include "tools/record/locks.h"
#include "tools/record/query.h"
#include "tools/record/started.h"
#include "tools/record/threads.h"
#include "tools/wrap/lookup.h"

#include <dlfcn.h>

/* Of threads that initialise at once, one connects the tools and the others wait for it. */
static pthread_mutex_t connect_lock = PTHREAD_MUTEX_INITIALIZER;
static bool runtime_is_foreign, lacks_interposers;

/* Only libshmem-races has it. */
__attribute__((weak, visibility("hidden"))) sh_function sh_find_next(const char *name);

static bool any_tool_is_asked_for(void)
{
    struct sh_error ignored; /* libshmem reports a bad setting */
    return sh_settings_load(&ignored) && (sh_settings.check || sh_settings.check_races ||
                                          sh_settings.hang_timeout > 0 || sh_settings.profile);
}

/* Even before init, a request for a report must not kill the PE, and a call can be wrong. */
static void prepare_for(const struct sh_tool_interface *runtime)
{
    sh_watch_catch_signal();
    runtime->set_site_finder(sh_call_site);
}

__attribute__((constructor)) static void prepare(void)
{
    const struct sh_tool_interface *runtime = dlsym(RTLD_NEXT, SH_TOOL_INTERFACE_SYMBOL);
    if (runtime && runtime->version == SH_TOOL_INTERFACE_VERSION && any_tool_is_asked_for())
        prepare_for(runtime);
    dlerror();
    sh_findings_prepare();
}

/* Not checked: the program's stack is gone, and with it perhaps the sources of its last puts. */
static void begin_implicit_finalize(void)
{
    static struct sh_routine routine = {.kind = SH_CALL_FINALIZE,
                                        .name = "shmem_finalize",
                                        .parameters = "()",
                                        .operation = "finalize"};
    static struct sh_details details;
    static const struct sh_stack at_exit;
    static const struct sh_call call = {
        .routine = &routine, .stack = &at_exit, .details = &details};
    struct sh_thread *thread = sh_thread_self();
    if (sh_tools_are_connected() && sh_tools.checking_races)
        sh_race_before_exit();
    if (!sh_tools_are_connected() || !sh_thread_enter(thread, &routine, NULL))
        return;
    details.team = SHMEM_TEAM_WORLD;
    sh_thread_show(thread, &call, sh_handles_group_of(&call));
}

static void disconnect(void)
{
    if (!sh_tools_are_connected())
        return;
    if (sh_tools.checking_races)
        sh_race_disconnect();
    sh_watch_stop();
    if (sh_tools.profiling)
        sh_profile_finish(sh_thread_self());
    atomic_store(&sh_tools.connected, false);
    sh_check_disconnect();
    sh_handles_stop();
    sh_blocks_clear();
    sh_locks_clear();
    sh_started_clear();
}

/* Every tool takes its part of the area, on or not, so that the parts lie alike on all PEs. The
 * race detector's comes last, and only the area of a job that uses it has the room. */
static bool connect_to_job(const struct sh_pe_set *world, const struct sh_pe_set *shared,
                           struct sh_error *error)
{
    const struct sh_job *job = &sh_tools.runtime->state->job;
    sh_tools.me = job->me;
    sh_tools.npes = job->npes;
    sh_diag_set_pe(job->me);
    sh_area_open();
    sh_check_connect();
    sh_query_connect();
    sh_findings_connect();
    sh_watch_connect((struct sh_watch_hooks){sh_profile_serve, sh_profile_write_after_hang});
    sh_profile_connect();
    if (sh_tools.checking_races)
        sh_race_connect();
    if (!sh_area_suffices(error))
        return false;
    sh_handles_start(world, shared);
    atomic_store(&sh_tools.connected, true);
    return true;
}

static void connect_once(void)
{
    const struct sh_pe_set *world = sh_members_of(SHMEM_TEAM_WORLD);
    const struct sh_pe_set *shared = sh_members_of(SHMEM_TEAM_SHARED);
    struct sh_error error;
    pthread_mutex_lock(&connect_lock);
    bool is_first = !sh_tools_are_connected();
    bool failed = is_first && !connect_to_job(world, shared, &error);
    pthread_mutex_unlock(&connect_lock);
    if (failed)
        sh_tools.runtime->die(NULL, "%s", error.text);
    if (is_first && sh_tools.profiling)
        sh_profile_begin();
    if (is_first && sh_tools.checking_races)
        sh_race_start();
}

static void configure(void)
{
    if (!any_tool_is_asked_for())
        return;
    const struct sh_tool_interface *runtime = sh_lookup_symbol(SH_TOOL_INTERFACE_SYMBOL);
    runtime_is_foreign = !runtime || runtime->version != SH_TOOL_INTERFACE_VERSION;
    if (runtime_is_foreign)
        return;
    sh_tools.runtime = runtime;
    sh_tools.checking = sh_settings.check;
    sh_tools.checking_races = sh_settings.check_races;
    sh_tools.timing_hangs = sh_settings.hang_timeout > 0;
    sh_tools.profiling = sh_settings.profile != NULL;
    prepare_for(runtime);
    lacks_interposers = sh_tools.checking_races && !sh_find_next;
    if (sh_tools.checking_races)
        sh_race_prepare();
    runtime->attach((struct sh_exit_hooks){begin_implicit_finalize, disconnect});
}

bool sh_attach_before_init(void)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure);
    if (runtime_is_foreign)
        sh_die(NULL, "libshmem-tools does not fit this program's OpenSHMEM library; preload the "
                     "one that was installed with it");
    if (lacks_interposers)
        sh_die(NULL, "SYMHEAP_CHECK_RACES needs libshmem-races.so; preload that in place of "
                     "libshmem-tools.so");
    if (!sh_tools.runtime)
        return false;
    sh_watch_start(); /* already, as init too can hang */
    return true;
}

void sh_attach_after_init(void)
{
    pthread_mutex_lock(&connect_lock);
    bool is_running = sh_tools_open_inits() > 0;
    if (!is_running)
        sh_watch_stop();
    pthread_mutex_unlock(&connect_lock);
    if (!is_running)
        return;
    sh_watch_start(); /* another thread's failed init or last finalize may have stopped it */
    connect_once();
}

int sh_attach_before_global_exit(int status)
{
    if (!sh_tools_are_connected() || !sh_tools_open_inits())
        return status;
    if (sh_tools.checking_races)
        sh_race_before_exit();
    if (sh_tools.profiling)
        sh_profile_write_before_global_exit();
    return sh_findings_status_for_global_exit(status);
}
