/* This library is preloaded into every process that the launcher starts, shells included. So it is
 * not linked to libshmem, and does nothing until it finds libshmem in the process. */
#include "tools/record/job.h"

#include "base/settings.h"
#include "tools/check/exchange.h"
#include "tools/hang/watch.h"
#include "tools/profile/profile.h"
#include "tools/record/area.h"
#include "tools/record/blocks.h"
#include "tools/record/handles.h"
#include "tools/record/locks.h"
#include "tools/record/threads.h"

#include <dlfcn.h>
#include <string.h>

struct sh_session sh_session;
struct sh_area *sh_area;

static const char LIBSHMEM[] = "libshmem.so.1";
static pthread_mutex_t lifetime_lock = PTHREAD_MUTEX_INITIALIZER;

/* Looks also in a libshmem that a plug-in or an interpreter loaded for itself. */
static void *find_in_libshmem(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    if (!symbol) {
        /* The handle stays open, as the symbol is kept. */
        void *library = dlopen(LIBSHMEM, RTLD_LAZY | RTLD_NOLOAD);
        symbol = library ? dlsym(library, name) : NULL;
        dlerror(); /* the program must not find our failures there */
    }
    return symbol;
}

void sh_session_look_up(struct sh_routine *routine)
{
    char twin[96];
    snprintf(twin, sizeof twin, "p%s", routine->name);
    void *symbol = find_in_libshmem(twin);
    if (!symbol)
        sh_die(routine->name, "libshmem-tools finds no %s; link the program with Symheap", twin);
    atomic_store_explicit(&routine->real, (sh_function)symbol, memory_order_relaxed);
}

static bool any_tool_is_asked_for(void)
{
    struct sh_error ignored; /* libshmem reports a bad setting */
    return sh_settings_load(&ignored) &&
           (sh_settings.check || sh_settings.hang_timeout > 0 || sh_settings.profile);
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
}

static void disconnect(void)
{
    if (!sh_session_is_connected())
        return;
    sh_watch_stop();
    if (sh_session.profiling)
        sh_profile_finish(sh_thread_self());
    atomic_store(&sh_session.connected, false);
    sh_mail_stop();
    sh_handles_stop();
    sh_blocks_clear();
    sh_locks_clear();
}

static void connect_to_job(void)
{
    const struct sh_job *job = &sh_session.runtime->state->job;
    sh_session.me = job->me;
    sh_session.npes = job->npes;
    sh_diag_set_pe(job->me);
    size_t bytes;
    sh_area = sh_session.runtime->area(&bytes);
    if (bytes < sizeof *sh_area + (size_t)job->npes * sizeof *sh_area->from)
        sh_session.runtime->die(NULL, "the tools' area of %zu bytes is too small", bytes);
    sh_mail_start();
    sh_handles_start();
    if (sh_session.profiling)
        sh_profile_connect();
    atomic_store(&sh_session.connected, true);
}

static void configure(void)
{
    if (!any_tool_is_asked_for())
        return;
    const struct sh_tool_interface *runtime = find_in_libshmem(SH_TOOL_INTERFACE_SYMBOL);
    if (!runtime || runtime->version != SH_TOOL_INTERFACE_VERSION)
        sh_die(NULL, "libshmem-tools does not fit this program's OpenSHMEM library; preload the "
                     "one that was installed with it");
    sh_session.runtime = runtime;
    sh_session.checking = sh_settings.check;
    sh_session.profiling = sh_settings.profile != NULL;
    prepare_for(runtime);
    runtime->attach((struct sh_ending_hooks){sh_call_begin_implicit_finalize, disconnect});
}

bool sh_session_before_init(void)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure);
    if (!sh_session.runtime)
        return false;
    pthread_mutex_lock(&lifetime_lock);
    sh_watch_start(); /* already, as init too can hang */
    pthread_mutex_unlock(&lifetime_lock);
    return true;
}

void sh_session_after_init(void)
{
    pthread_mutex_lock(&lifetime_lock);
    if (sh_session_open_inits() == 0)
        sh_watch_stop();
    else if (!sh_session_is_connected())
        connect_to_job();
    pthread_mutex_unlock(&lifetime_lock);
}

bool sh_session_is_threaded(void)
{
    return atomic_load(&sh_session.allows_threads) || sh_threads_are_several();
}

uint64_t sh_session_place(const void *address)
{
    struct sh_place place;
    if (!sh_session.runtime->locate(address, 1, &place))
        return 0;
    return (uint64_t)(place.segment + 1) << 56 | place.offset;
}
