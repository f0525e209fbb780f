/* Kernels that scatter updates over all PEs. Each returns the CPU time of a sender, its library's
 * threads included, for each update. */
#include "kernels.h"

/* Stops early after a second, so that a slow library gives a figure too. */
static size_t send_updates(long *table, size_t most)
{
    unsigned long state = (unsigned long)me;
    size_t sent = 0;
    for (double start = nanoseconds(); sent < most; sent++) {
        if (sent % 256 == 255 && nanoseconds() - start > 1e9)
            break;
        shmem_long_atomic_add(&table[random_word(&state, WINDOW)], 1, random_pe(&state));
    }
    shmem_quiet();
    return sent;
}

static double scatter_from(int senders, size_t updates_each)
{
    long *table = shmem_calloc(WINDOW, sizeof *table);
    require(table != NULL);
    shmem_barrier_all();
    /* Connections are made beforehand. */
    if (me < senders) {
        for (int pe = 0; pe < processes; pe++)
            shmem_long_atomic_add(table, 0, pe);
        shmem_quiet();
    }
    shmem_barrier_all();
    double cpu = 0, sent = 0;
    if (me < senders) {
        cpu = -cpu_nanoseconds();
        sent = (double)send_updates(table, updates_each);
        cpu += cpu_nanoseconds();
    }
    shmem_barrier_all();
    cpu = sum_on_pe_0(cpu);
    double all_sent = sum_on_pe_0(sent);
    require_total(table, WINDOW, sent);
    shmem_free(table);
    return cpu / all_sent;
}

static double one_to_all(size_t updates)
{
    return scatter_from(1, updates);
}

static double all_to_all(size_t updates_each)
{
    return scatter_from(processes, updates_each);
}

const struct kernel many_target_kernels[] = {
    {"one_to_all", .once = one_to_all},
    {"all_to_all", .once = all_to_all},
    {0},
};
