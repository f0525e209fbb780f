/* Counts the network messages of each collective, as calls of send and sendmsg, acknowledgements
 * included. Run it over TCP, linked with -rdynamic. It prints a line for each collective: the mean
 * over the PEs, the busiest PE's count, and the name. */
#include "expect.h"

#include <shmemx.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { REPEATS = 20, LARGE = 8192 };
enum work {
    BARRIER,
    SUM,
    BROADCAST,
    SCAN,
    FCOLLECT,
    ALLTOALL,
    EXCHANGE,
    LARGE_BROADCAST,
    LARGE_SUM,
    WORKS
};
static const char *const names[WORKS] = {"barrier",       "8 B sum",          "8 B broadcast",
                                         "8 B scan",      "8 B fcollect",     "8 B alltoall",
                                         "8 B alltoallv", "64 KiB broadcast", "64 KiB sum"};

static atomic_long messages;
static long source[LARGE], dest[LARGE];

ssize_t send(int socket, const void *buffer, size_t bytes, int flags)
{
    messages++;
    return syscall(SYS_sendto, socket, buffer, bytes, flags, NULL, 0);
}

ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    messages++;
    return syscall(SYS_sendmsg, socket, message, flags);
}

static int exchange_words(void)
{
    size_t sizes[shmem_n_pes()];
    for (int pe = 0; pe < shmem_n_pes(); pe++)
        sizes[pe] = sizeof(long);
    return shmemx_alltoallvmem(SHMEM_TEAM_WORLD, dest, sizeof dest, sizes, source, sizes);
}

static int run(enum work work)
{
    size_t count = work >= LARGE_BROADCAST ? LARGE : 1;
    switch (work) {
    case BARRIER:
        shmem_barrier_all();
        return 0;
    case BROADCAST:
    case LARGE_BROADCAST:
        return shmem_broadcast(SHMEM_TEAM_WORLD, dest, source, count, 0);
    case SCAN:
        return shmem_sum_inscan(SHMEM_TEAM_WORLD, dest, source, count);
    case FCOLLECT:
        return shmem_fcollect(SHMEM_TEAM_WORLD, dest, source, count);
    case ALLTOALL:
        return shmem_alltoall(SHMEM_TEAM_WORLD, dest, source, count);
    case EXCHANGE:
        return exchange_words();
    default:
        return shmem_sum_reduce(SHMEM_TEAM_WORLD, dest, source, count);
    }
}

int main(void)
{
    static double mine[WORKS], total[WORKS], most[WORKS];
    shmem_init();
    for (enum work work = 0; work < WORKS; work++) {
        EXPECT(!run(work)); /* makes the connections */
        long before = messages;
        for (int i = 0; i < REPEATS; i++)
            EXPECT(!run(work));
        mine[work] = (double)(messages - before) / REPEATS;
    }
    shmem_sum_reduce(SHMEM_TEAM_WORLD, total, mine, WORKS);
    shmem_max_reduce(SHMEM_TEAM_WORLD, most, mine, WORKS);
    for (enum work work = 0; shmem_my_pe() == 0 && work < WORKS; work++)
        printf("%5.1f %5.1f  %s\n", total[work] / shmem_n_pes(), most[work], names[work]);
    shmem_finalize();
    return 0;
}
