/* Prints a line "PE PHASE EVENT" for each call that the library makes to reach another process.
 * The argument names how the job ends: "finalize", or "exit" by PE 3. */
#include "expect.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <pmix.h>
#include <shmem.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static const char *_Atomic phase;

static void note(const char *event, size_t times)
{
    for (; phase && times; times--)
        dprintf(STDOUT_FILENO, "%s %s %s\n", getenv("PMIX_RANK"), phase, event);
}

int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
    note("connection", address.__sockaddr__->sa_family == AF_UNIX &&
                           strncmp(address.__sockaddr_un__->sun_path + 1, "symheap", 7) == 0);
    return NEXT(connect)(fd, address, length);
}

pmix_status_t PMIx_Get(const pmix_proc_t *proc, const char key[], const pmix_info_t info[],
                       size_t count, pmix_value_t **value)
{
    note("look-up", key && strncmp(key, "symheap", 7) == 0);
    return NEXT(PMIx_Get)(proc, key, info, count, value);
}

pmix_status_t PMIx_Fence(const pmix_proc_t procs[], size_t proc_count, const pmix_info_t info[],
                         size_t count)
{
    if (procs[0].rank == PMIX_RANK_WILDCARD)
        note("job-fence", 1);
    else
        note("fence-member", proc_count);
    return NEXT(PMIx_Fence)(procs, proc_count, info, count);
}

/* Within a node, a message of a global exit wakes one thread. Those that come a second after a PE's
 * first are left out: they go round a PE that seems to have stopped. */
static void note_wake_up(void)
{
    static _Atomic double first;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double none = 0, now = (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
    atomic_compare_exchange_strong(&first, &none, now);
    note("message", now - first < 0.9);
}

long syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_futex && (int)words[1] == FUTEX_WAKE && (int)words[2] == 1 && phase &&
        strcmp(phase, "exit") == 0)
        note_wake_up();
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 2);
    phase = "init";
    shmem_init();
    phase = "growth";
    long *block = shmem_malloc(5 << 20);
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        bool is_neighbour = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0;
        EXPECT_EQUAL(shmem_ptr(block + (4 << 20) / sizeof *block, pe) != NULL, is_neighbour);
    }
    phase = argv[1];
    shmem_barrier_all();
    if (strcmp(argv[1], "exit") == 0) {
        if (shmem_my_pe() == 3)
            shmem_global_exit(7);
        shmem_barrier_all();
    }
    shmem_finalize();
    return 0;
}
