/* The caller orders every PE to exit, waits until all have flushed their C streams, and runs exit.
 * Another PE runs exit only if it was doing so anyway, or has C++ or Fortran to flush, as its
 * handlers would meet a program in mid-work. Launchers kill every PE as soon as one exits nonzero,
 * so the PEs pass two barriers on the way: when the program's own handlers have run, and after
 * those of the libraries. If all that outlasts the grace period, the launcher is asked to end the
 * job. */
#include "runtime/job/global_exit.h"

#include "base/machine.h"
#include "base/sleepers.h"
#include "base/thread.h"
#include "base/wait.h"
#include "runtime/forall.h"
#include "runtime/job/exit_order.h"
#include "runtime/job/languages.h"
#include "runtime/job/launcher.h"
#include "runtime/job/program_threads.h"
#include "runtime/state.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const char routine[] = "shmem_global_exit";
static const uint64_t grace_ns = 3000000000;
static const uint64_t handler_grace_ns = 2000000000; /* on a PE that did not ask to exit */

enum { SIGNAL_SKIP_HANDLER = SIGIO }; /* debuggers pass it on without stopping */

enum stage { PROGRAM_HANDLERS, FIRST_BARRIER, LIBRARY_DESTRUCTORS, LAST_BARRIER };

static _Atomic uint64_t began_ns; /* 0 until an exit is under way */
static atomic_int exit_status;
static _Atomic enum stage stage;
static atomic_bool exit_is_taken, destructor_may_be_skipped;
static _Thread_local bool runs_exit, is_monitor;

bool sh_global_exit_is_under_way(void)
{
    return atomic_load(&began_ns) != 0 && !sh_state.is_forked_child;
}

static void begin(int status)
{
    atomic_store(&exit_status, status);
    sh_launcher_note_global_exit();
    uint64_t none = 0;
    atomic_compare_exchange_strong(&began_ns, &none, sh_now_ns());
    sh_wake(sh_state.job.me); /* a thread in sh_depart, which the order itself woke too early */
}

/* Two threads in exit would share out the handlers, and the first to finish would end both. */
static bool take_exit(void)
{
    if (!runs_exit)
        runs_exit = !atomic_exchange(&exit_is_taken, true);
    return runs_exit;
}

static _Noreturn void await_the_end(void)
{
    for (;;)
        pause();
}

static _Noreturn void leave_in_order(void)
{
    sh_launcher_disconnect();
    _exit(atomic_load(&exit_status));
}

/* The handlers do not return, so the signal must stay unblocked in them. */
static void catch_signal(int signal, void (*handler)(int))
{
    sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_NODEFER}, NULL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

static void exit_at_once(int signal)
{
    (void)signal;
    _exit(atomic_load(&exit_status));
}

static _Noreturn void give_up(void)
{
    /* PMIx may wait for a lock that a stopped thread holds. */
    catch_signal(SIGALRM, exit_at_once);
    alarm(1);
    if (atomic_load(&stage) >= LIBRARY_DESTRUCTORS)
        leave_in_order();
    sh_launcher_abort(atomic_load(&exit_status));
    _exit(atomic_load(&exit_status));
}

/* Called from within a handler, glibc's exit goes on with the next one. */
static _Noreturn void skip_handler(void)
{
    if (atomic_load(&stage) == FIRST_BARRIER || atomic_load(&stage) == LAST_BARRIER)
        give_up();
    atomic_store(&destructor_may_be_skipped, true);
    exit(atomic_load(&exit_status));
}

/* Other threads go on using what the destructors free, and handlers meet a program in mid-work. */
static void on_fault(int signal)
{
    if (is_monitor)
        give_up();
    if (!runs_exit)
        await_the_end();
    sh_warn(routine, "an exit handler crashed with signal %d; going on without it", signal);
    skip_handler();
}

static void on_handler_overdue(int signal)
{
    (void)signal;
    if (!runs_exit || atomic_load(&stage) != PROGRAM_HANDLERS)
        return;
    sh_warn(routine, "an exit handler has not returned in time; going on without it");
    skip_handler();
}

static void catch_faults(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        catch_signal(faults[i], on_fault);
}

static void order_others(int status)
{
    struct sh_exit_order order = {sh_state.job.me, status};
    sh_exit_order_pass_on(order);
    sh_exit_order_confirm(order, NULL);
}

static void await_order(void)
{
    struct sh_exit_order order;
    struct sh_wait wait = sh_wait_for(routine, SH_WAIT_UNWATCHED);
    while (!sh_exit_order_receive(&order))
        sh_wait_pause(&wait);
    begin(order.status);
}

void sh_global_exit(int status)
{
    sh_forall_abandon();
    if (sh_state.is_forked_child)
        exit(status);
    bool is_open = atomic_load(&sh_state.open_inits) > 0; /* first: an order clears it */
    sh_global_exit_absorb_failure();
    if (!is_open) {
        sh_flush_c_streams();
        sh_launcher_abort(status);
        exit(status);
    }

    begin(status);
    take_exit();
    sh_flush_c_streams();
    if (sh_exit_order_claim())
        order_others(status);
    else
        await_order();                     /* another caller came first, and its status counts */
    atomic_store(&sh_state.open_inits, 0); /* exit handlers must not start collectives */
    if (!runs_exit)
        await_the_end();
    exit(atomic_load(&exit_status));
}

static void pass_barrier(enum stage barrier)
{
    sh_flush_c_streams();
    atomic_store(&stage, barrier);
    sh_launcher_exit_barrier();
}

static void after_destructors(int status, void *unused)
{
    (void)status, (void)unused;
    pass_barrier(LAST_BARRIER);
    leave_in_order();
}

/* Not the monitor thread, which has the time limits to keep. */
static void *end_for_program(void *unused)
{
    (void)unused;
    runs_exit = true;
    if (!sh_only_exit_can_flush()) {
        atomic_store(&stage, FIRST_BARRIER); /* there is no handler to skip */
        pass_barrier(FIRST_BARRIER);
        after_destructors(0, NULL);
    }
    sh_program_threads_halt();
    atomic_store(&sh_state.open_inits, 0); /* exit handlers must not start collectives */
    catch_faults();
    catch_signal(SIGNAL_SKIP_HANDLER, on_handler_overdue);
    exit(atomic_load(&exit_status));
}

/* The monitor thread's own. */
static bool obeyed, has_exit_thread;
static pthread_t exit_thread;

static void keep_time_limits(void)
{
    uint64_t began = atomic_load(&began_ns), elapsed_ns = sh_now_ns() - began;
    /* It is for the caller to give up on the job, unless it has stopped too. */
    bool caller_decides = obeyed && atomic_load(&stage) < LIBRARY_DESTRUCTORS;
    if (elapsed_ns >= (caller_decides ? 2 * grace_ns : grace_ns))
        give_up();
    if (has_exit_thread && elapsed_ns >= handler_grace_ns &&
        atomic_load(&stage) == PROGRAM_HANDLERS)
        pthread_kill(exit_thread, SIGNAL_SKIP_HANDLER);
}

static void obey(struct sh_exit_order order)
{
    obeyed = true;
    begin(order.status);
    has_exit_thread = !atomic_exchange(&exit_is_taken, true);
    sh_exit_order_pass_on(order); /* first, as a flush may block */
    sh_flush_c_streams();
    if (has_exit_thread)
        exit_thread = sh_thread_start("symheap-exit", end_for_program, NULL);
    else
        atomic_store(&sh_state.open_inits, 0);
    sh_exit_order_confirm(order, keep_time_limits);
}

void sh_global_exit_poll(void)
{
    is_monitor = true;
    struct sh_exit_order order;
    if (!obeyed && sh_exit_order_receive(&order))
        obey(order);
    if (sh_global_exit_is_under_way())
        keep_time_limits();
}

void sh_global_exit_note_exit(void)
{
    if (!take_exit() && sh_global_exit_is_under_way())
        await_the_end();
}

/* The C++ ABI's: with NULL, it runs the exit handlers and static destructors of every library. */
void __cxa_finalize(void *library);

/* What is left after this library's destructor is what was linked after it: the compiler's own. */
static void end_language_runtimes(void)
{
    sh_flush_fortran_units();
    __cxa_finalize(NULL);
}

bool sh_global_exit_at_destructor(void)
{
    bool is_own = take_exit();
    if (!sh_global_exit_is_under_way())
        return false;
    if (!is_own) {
        atomic_store(&destructor_may_be_skipped, true);
        await_the_end();
    }
    pass_barrier(FIRST_BARRIER);
    /* Registered while the destructors run, it runs after the last of them. */
    on_exit(after_destructors, NULL);
    atomic_store(&stage, LIBRARY_DESTRUCTORS);
    if (sh_state.networked) { /* the transport's destructors must not run beside its threads */
        end_language_runtimes();
        after_destructors(0, NULL);
    }
    return true;
}

/* Skipping one destructor skips the rest, ours among them. */
static void stand_in_for_destructor(int status, void *unused)
{
    if (!sh_global_exit_is_under_way() || !runs_exit || !atomic_load(&destructor_may_be_skipped))
        return;
    pass_barrier(FIRST_BARRIER);
    after_destructors(status, unused);
}

/* A handler registered before main starts runs after the destructors. */
__attribute__((constructor)) static void register_stand_in(void)
{
    on_exit(stand_in_for_destructor, NULL);
}

void sh_global_exit_absorb_failure(void)
{
    if (!sh_global_exit_is_under_way())
        return;
    if (is_monitor)
        give_up();
    if (runs_exit)
        skip_handler();
    await_the_end();
}
