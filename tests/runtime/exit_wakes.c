/* PE 1 has returned from main and sleeps, its timers put off, when PE 0 ends the job. Its monitor
 * thread is held until the order has woken it and it sleeps again. */
#include <dlfcn.h>
#include <linux/futex.h>
#include <shmem.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SYSCALL_ARGUMENTS = 6 };

static long sleeps;
static atomic_bool has_returned;

long syscall(long number, ...)
{
    long (*real)(long, ...), a[SYSCALL_ARGUMENTS];
    *(void **)&real = dlsym(RTLD_NEXT, "syscall");
    va_list list;
    va_start(list, number);
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
        a[i] = va_arg(list, long);
    va_end(list);
    bool is_sleep = number == SYS_futex && (int)a[1] == FUTEX_WAIT;
    if (is_sleep && has_returned && gettid() == getpid()) {
        __atomic_fetch_add(&sleeps, 1, __ATOMIC_SEQ_CST);
        return real(number, a[0], a[1], a[2], &(struct timespec){.tv_sec = 15});
    }
    long result = real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    while (is_sleep && result == 0 && __atomic_load_n(&sleeps, __ATOMIC_SEQ_CST) == 1)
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
