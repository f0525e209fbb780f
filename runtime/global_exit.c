/* Two steps, because launchers kill every PE as soon as one exits nonzero. The caller orders all
 * PEs to flush and counts their answers; only then, after its own exit handlers, does it release
 * them to exit. If that outlasts the grace period, the launcher is asked to end the job. */
#include "runtime/global_exit.h"

#include "base/machine.h"
#include "base/wait.h"
#include "runtime/control.h"
#include "runtime/launch.h"
#include "runtime/monitor.h"
#include "runtime/transfer.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char routine[] = "shmem_global_exit";
static const uint64_t grace_ns = 3000000000;

/* An order is the caller's number plus one, above the status. */
enum { STATUS_BITS = 8, STATUS_MASK = (1 << STATUS_BITS) - 1 };

static _Atomic uint64_t deadline_ns; /* 0 until an exit is under way */
static atomic_int exit_status;
static atomic_bool releasing;
static _Thread_local enum { BYSTANDER, CALLER, MONITOR } role;

bool sh_global_exit_is_under_way(void)
{
    return atomic_load(&deadline_ns) != 0 && !sh_state.is_forked_child;
}

static void begin(int status)
{
    atomic_store(&exit_status, status);
    uint64_t none = 0;
    atomic_compare_exchange_strong(&deadline_ns, &none, sh_now_ns() + grace_ns);
}

static _Noreturn void await_the_end(void)
{
    for (;;)
        pause();
}

/* fflush(NULL) locks input streams too, and so waits for a thread that is blocked reading. */
static void flush_streams(void)
{
    fflush(stdout);
    fflush(stderr);
    if (ftrylockfile(stdin) == 0) {
        fflush(NULL);
        funlockfile(stdin);
    } else {
        fcloseall(); /* what exit does: in glibc it flushes, and closes nothing */
    }
}

static _Noreturn void finish(void)
{
    flush_streams();
    sh_launch_disconnect();
    _exit(atomic_load(&exit_status));
}

static void set_on_others(uint64_t *word, uint64_t value)
{
    for (int pe = 0; pe < sh_state.job.npes; pe++) {
        if (pe == sh_state.job.me)
            continue;
        sh_notify(routine, word, (struct sh_atomic){SH_ATOMIC_SET, 8, value, 0}, pe);
        sh_monitor_wake(pe);
    }
}

static void release_others(void)
{
    if (atomic_exchange(&releasing, true))
        return;
    set_on_others(&sh_control()->exit_released, 1);
    sh_drain(&sh_runtime_context);
}

void sh_global_exit(int status)
{
    if (sh_state.is_forked_child)
        exit(status);
    if (role == CALLER) { /* again, from an exit handler */
        release_others();
        finish();
    }
    if (sh_global_exit_is_under_way())
        await_the_end();
    if (atomic_load(&sh_state.open_inits) == 0) {
        flush_streams();
        sh_launch_abort(status);
        exit(status);
    }

    begin(status);
    flush_streams();
    struct sh_control *control = sh_control();
    struct sh_atomic claim = {SH_ATOMIC_SWAP, 8, 1, 0};
    if (sh_fetch(routine, &sh_runtime_context, &control->exit_claimed, claim, 0))
        await_the_end(); /* another caller came first, and its status counts */

    role = CALLER;
    set_on_others(&control->exit_order,
                  (uint64_t)(sh_state.job.me + 1) << STATUS_BITS | (status & STATUS_MASK));
    struct sh_wait wait = sh_wait_for(routine, SH_WAIT_UNWATCHED);
    while (__atomic_load_n(&control->exit_flushed, __ATOMIC_ACQUIRE) < sh_state.job.npes - 1U)
        sh_wait_pause(&wait);
    atomic_store(&sh_state.open_inits, 0); /* exit handlers must not start collectives */
    exit(status);
}

static _Noreturn void obey(uint64_t order)
{
    struct sh_control *control = sh_control();
    begin((int)(order & STATUS_MASK));
    flush_streams();
    sh_notify(routine, &control->exit_flushed, (struct sh_atomic){SH_ATOMIC_ADD, 8, 1, 0},
              (int)(order >> STATUS_BITS) - 1);
    struct sh_wait wait = sh_wait_for(routine, SH_WAIT_UNWATCHED);
    while (!__atomic_load_n(&control->exit_released, __ATOMIC_ACQUIRE) &&
           sh_now_ns() < atomic_load(&deadline_ns) + grace_ns)
        sh_wait_pause(&wait);
    finish();
}

void sh_global_exit_poll(void)
{
    role = MONITOR;
    uint64_t order = __atomic_load_n(&sh_control()->exit_order, __ATOMIC_ACQUIRE);
    if (order)
        obey(order);
    if (!sh_global_exit_is_under_way() || sh_now_ns() < atomic_load(&deadline_ns))
        return;
    if (atomic_load(&releasing))
        finish();
    sh_launch_abort(atomic_load(&exit_status));
    _exit(atomic_load(&exit_status));
}

void sh_global_exit_at_exit(void)
{
    if (!sh_global_exit_is_under_way())
        return;
    if (role != CALLER)
        await_the_end();
    flush_streams();
    release_others();
    if (sh_state.networked) /* the transport's destructors must not run beside its thread */
        finish();
}

void sh_global_exit_absorb_failure(void)
{
    if (!sh_global_exit_is_under_way())
        return;
    if (role == CALLER)
        release_others();
    if (role != BYSTANDER || atomic_load(&releasing))
        finish();
    await_the_end();
}
