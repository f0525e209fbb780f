#include "runtime/monitor.h"

#include "base/thread.h"
#include "runtime/control.h"
#include "runtime/global_exit.h"
#include "runtime/transfer.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PERIOD_NS = 50000000 };

static pthread_t thread;
static atomic_bool stopping;

static void *monitor(void *unused)
{
    uint32_t *doorbell = &sh_control()->doorbell;
    for (;;) {
        /* Read first: a ring after this point makes the futex return at once. */
        uint32_t rings = __atomic_load_n(doorbell, __ATOMIC_ACQUIRE);
        if (atomic_load(&stopping))
            return unused;
        sh_global_exit_poll();
        sh_contexts_release_updates();
        syscall(SYS_futex, doorbell, FUTEX_WAIT, rings, &(struct timespec){.tv_nsec = PERIOD_NS});
    }
}

void sh_monitor_start(void)
{
    atomic_store(&stopping, false);
    thread = sh_thread_start("symheap-monitor", monitor, NULL);
}

void sh_monitor_stop(void)
{
    atomic_store(&stopping, true);
    sh_monitor_wake(sh_state.job.me);
    pthread_join(thread, NULL);
}

void sh_monitor_wake(int pe)
{
    uint32_t *doorbell = sh_pointer(&sh_control()->doorbell, pe);
    if (!doorbell)
        return;
    __atomic_fetch_add(doorbell, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, doorbell, FUTEX_WAKE, 1);
}
