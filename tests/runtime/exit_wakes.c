/* PE 1 has returned from main and sleeps, its timers put off, when PE 0 ends the job. Its monitor
 * thread is held until the order has woken it and it sleeps again. */
#include "sleeps.h"

#include <shmem.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

static long sleeps;
static atomic_bool has_returned;

static long on_sleep(struct system_call call)
{
    if (has_returned && syscall(SYS_gettid) == getpid()) {
        __atomic_fetch_add(&sleeps, 1, __ATOMIC_SEQ_CST);
        return sleep_until_woken(call);
    }
    long result = make_call(call);
    while (result == 0 && __atomic_load_n(&sleeps, __ATOMIC_SEQ_CST) == 1)
        usleep(1000);
    return result;
}

int main(void)
{
    shmem_init();
    if (shmem_my_pe() == 1) {
        has_returned = true;
        return 0;
    }
    while (!shmem_long_atomic_fetch(&sleeps, 1))
        usleep(1000);
    shmem_global_exit(7);
}
