#include "runtime/ending.h"

#include "runtime/context.h"
#include "runtime/global_exit.h"
#include "runtime/inline_map.h"
#include "runtime/launch.h"
#include "runtime/leaving.h"
#include "runtime/monitor.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pid_t own_process;
static int exit_status;
static struct sh_ending_hooks hooks;

void sh_ending_set_hooks(struct sh_ending_hooks chosen)
{
    hooks = chosen;
}

void sh_end_communication(void)
{
    sh_contexts_quiet_all();
    sh_leave();
    if (hooks.after_last_finalize) {
        hooks.after_last_finalize();
        sh_contexts_quiet_all();
        sh_leave();
    }
    sh_monitor_stop();
    sh_contexts_stop();
    if (sh_state.networked) {
        sh_state.job.exchange(); /* no PE still needs an acknowledgement from another */
        sh_net_stop();
        sh_state.networked = false;
    }
}

static void abort_job(void)
{
    if (getpid() == own_process)
        sh_launch_abort(EXIT_FAILURE);
}

static void become_forked_child(void)
{
    sh_state.is_forked_child = true;
    atomic_store(&sh_state.open_inits, 0);
    sh_space.npes = 0;
    sh_inline_map_close();
}

static void note_exit_status(int status, void *unused)
{
    (void)unused;
    exit_status = status & 0xff;
}

/* After pthread_exit in main, PMIx's thread would keep the process alive for ever. */
static void on_main_thread_exit(void *unused)
{
    (void)unused;
    if (getpid() == own_process && atomic_load(&sh_state.open_inits) == 0)
        sh_launch_disconnect();
}

void sh_ending_install(void)
{
    if (own_process)
        return;
    own_process = getpid();
    sh_diag_set_fatal_hooks((struct sh_fatal_hooks){sh_global_exit_absorb_failure, abort_job});
    pthread_atfork(NULL, NULL, become_forked_child);
    on_exit(note_exit_status, NULL);
    static pthread_key_t key;
    if (gettid() == own_process && pthread_key_create(&key, on_main_thread_exit) == 0)
        pthread_setspecific(key, &key);
}

/* A destructor, so that the program's exit handlers and C++ destructors can still use the library.
 * A PE that fails without finalizing just goes, and the launcher ends the rest. */
__attribute__((destructor)) static void end_process(void)
{
    if (getpid() != own_process)
        return;
    sh_global_exit_at_exit();
    if (atomic_load(&sh_state.open_inits) > 0) {
        if (exit_status != 0)
            return;
        /* The others may still need this PE's memory, or fail and have it killed. */
        fflush(stdout);
        if (hooks.before_implicit_finalize)
            hooks.before_implicit_finalize();
        sh_end_communication();
        atomic_store(&sh_state.open_inits, 0);
        sh_state.was_finalized = true;
    }
    sh_launch_disconnect();
}
