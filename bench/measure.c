/* Times OpenSHMEM kernels on two or more PEs. harness.h gives the arguments and the output. */
#include "kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long from_process_0(long value)
{
    static long shared;
    if (me == 0)
        for (int pe = 0; pe < processes; pe++)
            shmem_long_p(&shared, value, pe);
    shmem_barrier_all();
    value = shared;
    shmem_barrier_all();
    return value;
}

static void *allocate(size_t bytes)
{
    return shmem_align(64, bytes);
}

static void release(void *block, size_t bytes)
{
    (void)bytes;
    shmem_free(block);
}

/* Thread support slows some libraries down, so it is asked for only in jobs that need it. */
static bool needs_threads(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strncmp(argv[i], "threads_", strlen("threads_")) == 0)
            return true;
    return false;
}

int main(int argc, char **argv)
{
    const struct kernel *tables[] = {one_sided_kernels,
                                     collective_kernels,
                                     waiting_kernels,
                                     large_block_kernels,
                                     many_target_kernels,
#ifndef STANDARD_OPENSHMEM
                                     loop_kernels,
                                     background_kernels,
#endif
                                     NULL,
                                     NULL};
    if (needs_threads(argc, argv)) {
        int level = SHMEM_THREAD_SINGLE;
        if (shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level) != 0)
            return EXIT_FAILURE;
        if (level == SHMEM_THREAD_MULTIPLE)
            tables[sizeof tables / sizeof tables[0] - 2] = thread_kernels;
    } else {
        shmem_init();
    }
    me = shmem_my_pe();
    processes = shmem_n_pes();
    if (processes < 2) {
        fprintf(stderr, "%s: needs at least 2 PEs\n", argv[0]);
        return EXIT_FAILURE;
    }

    struct platform platform = {tables, shmem_barrier_all, from_process_0, allocate, release};
    run_kernels(&platform, argc, argv);
    stop_second_thread();
    shmem_finalize();
    return EXIT_SUCCESS;
}
