#include "runtime/job/exit_hooks.h"

#include "base/thread.h"
#include "base/upcalls.h"
#include "runtime/coll/requests.h"
#include "runtime/context.h"
#include "runtime/inline_map.h"
#include "runtime/job/departure.h"
#include "runtime/job/global_exit.h"
#include "runtime/job/launcher.h"
#include "runtime/job/monitor.h"
#include "transports/device/device.h"

#include <pthread.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

static pid_t own_process;
static int exit_status;
static struct sh_exit_hooks hooks;

void sh_exit_hooks_set(struct sh_exit_hooks chosen)
{
    hooks = chosen;
}

/* Returns false if a global exit came first. */
static bool end_communication(void)
{
    sh_requests_stop();
    sh_device_finish_streams();
    sh_contexts_quiet_all();
    if (!sh_depart())
        return false;
    if (hooks.after_last_finalize) {
        hooks.after_last_finalize();
        sh_contexts_quiet_all();
        if (!sh_depart())
            return false;
    }
    if (sh_device_detach() && !sh_depart())
        return false;
    sh_monitor_stop();
    sh_device_stop();
    sh_contexts_stop();
    if (sh_state.networked) {
        sh_net_stop();
        sh_state.networked = false;
    }
    return true;
}

void sh_end_communication(void)
{
    if (!end_communication())
        sh_global_exit_absorb_failure();
}

static void abort_job(void)
{
    if (getpid() == own_process)
        sh_launcher_abort(EXIT_FAILURE);
}

static void become_forked_child(void)
{
    sh_state.is_forked_child = true;
    atomic_store(&sh_state.open_inits, 0);
    sh_space_set_npes(0);
    sh_inline_map_close();
}

static void note_exit_status(int status, void *unused)
{
    (void)unused;
    exit_status = status & 0xff;
}

/* After pthread_exit in main, the launcher's client thread would keep the process alive for ever.
 */
static void on_main_thread_exit(void *unused)
{
    (void)unused;
    if (getpid() == own_process && atomic_load(&sh_state.open_inits) == 0 &&
        !sh_global_exit_is_under_way())
        sh_launcher_disconnect();
}

static void on_exit_called(void *unused)
{
    (void)unused;
    sh_global_exit_note_exit();
}

/* glibc's hook for C++'s thread_local objects, which exit destroys before it runs any handler. */
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *within_library);

void sh_exit_hooks_install(void)
{
    if (own_process)
        return;
    own_process = getpid();
    sh_diag_set_fatal_hooks((struct sh_fatal_hooks){sh_global_exit_absorb_failure, abort_job});
    pthread_atfork(NULL, NULL, become_forked_child);
    on_exit(note_exit_status, NULL);
    if (sh_thread_id() != own_process)
        return;
    __cxa_thread_atexit_impl(on_exit_called, NULL, &own_process);
    static pthread_key_t key;
    if (pthread_key_create(&key, on_main_thread_exit) == 0)
        pthread_setspecific(key, &key);
}

/* Most endings kill PEs that had no warning, and a buffer would take their last lines with it. A
 * stream that has a buffer already was set up or used before a dlopen, and is left alone. */
__attribute__((constructor(101))) static void buffer_output_by_line(void)
{
    if (__fbufsize(stdout) == 0)
        setvbuf(stdout, NULL, _IOLBF, 0);
}

/* A destructor, so that the program's exit handlers and C++ destructors can still use the library.
 * A PE that fails without finalizing just goes, and the launcher ends the rest. */
__attribute__((destructor)) static void end_process(void)
{
    if (getpid() != own_process)
        return;
    bool is_open = atomic_load(&sh_state.open_inits) > 0; /* first: a global exit clears it */
    if (sh_global_exit_at_destructor())
        return;
    if (is_open) {
        if (exit_status != 0)
            return;
        /* The others may still need this PE's memory, or fail and have it killed. */
        fflush(stdout);
        if (hooks.before_implicit_finalize)
            hooks.before_implicit_finalize();
        if (!end_communication()) {
            sh_global_exit_at_destructor();
            return;
        }
        atomic_store(&sh_state.open_inits, 0);
        sh_state.was_finalized = true;
    }
    sh_launcher_disconnect();
}
