#include "runtime/job/monitor.h"

#include "base/thread.h"
#include "memheap/survey.h"
#include "runtime/forall.h"
#include "runtime/job/control.h"
#include "runtime/job/global_exit.h"
#include "runtime/job/lifeline.h"
#include "runtime/transfer.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The first bounds how late a PE on another node obeys a global exit, the second how long a session
 * holds an update back. Each wake-up costs an idle PE CPU time. */
enum { IDLE_PERIOD_NS = 250000000, SESSION_PERIOD_NS = 50000000 };

static pthread_t thread;
static atomic_bool stopping, hastened;

static void *monitor(void *unused)
{
    uint32_t *doorbell = &sh_control()->doorbell;
    sh_lifeline_hold();
    for (;;) {
        /* Read first: a ring after this point makes the futex return at once. */
        uint32_t rings = __atomic_load_n(doorbell, __ATOMIC_ACQUIRE);
        if (atomic_load(&stopping))
            break;
        sh_global_exit_poll();
        if (!sh_global_exit_is_under_way())
            sh_lifeline_check();
        sh_contexts_release_updates();
        sh_forall_look_for_polling();
        sh_pages_age(&sh_state.heap.pages);
        long period_ns = (long)sh_survey_look(IDLE_PERIOD_NS);
        if (atomic_load(&hastened) && period_ns > SESSION_PERIOD_NS)
            period_ns = SESSION_PERIOD_NS;
        syscall(SYS_futex, doorbell, FUTEX_WAIT, rings, &(struct timespec){.tv_nsec = period_ns});
    }
    sh_lifeline_release();
    return unused;
}

void sh_monitor_start(void)
{
    atomic_store(&stopping, false);
    atomic_store(&hastened, false);
    thread = sh_thread_start("symheap-monitor", monitor, NULL);
}

void sh_monitor_stop(void)
{
    atomic_store(&stopping, true);
    sh_control_ring_doorbell(sh_state.job.me);
    pthread_join(thread, NULL);
}

void sh_monitor_hasten(void)
{
    if (!atomic_load(&hastened) && !atomic_exchange(&hastened, true))
        sh_control_ring_doorbell(sh_state.job.me);
}

void sh_monitor_note_allocation(void)
{
    if (sh_survey_take_alarm())
        sh_control_ring_doorbell(sh_state.job.me);
}
