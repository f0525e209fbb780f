/* OpenMP threads, each with a private context, share out tasks kept on all PEs. */
#include <omp.h>

#include "expect.h"

enum { THREADS = 4, TASKS = 200 };

static long next_task, done[TASKS];

static void take_tasks(shmem_ctx_t ctx, int pe)
{
    long task;
    while ((task = shmem_ctx_long_atomic_fetch_inc(ctx, &next_task, pe)) < TASKS)
        shmem_ctx_long_atomic_add(ctx, &done[task], task + 1, pe);
}

int main(void)
{
    int provided, threads = 0;
    /* The thread pool is already running when the library starts. */
#pragma omp parallel num_threads(THREADS) reduction(+ : threads)
    threads++;
    EXPECT_EQUAL(threads, THREADS);
    EXPECT_EQUAL(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    EXPECT_EQUAL(provided, SHMEM_THREAD_MULTIPLE);
    int me = shmem_my_pe(), npes = shmem_n_pes();

#pragma omp parallel num_threads(THREADS)
    {
        shmem_ctx_t ctx;
        EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
        for (int i = 0; i < npes; i++)
            take_tasks(ctx, (me + omp_get_thread_num() + i) % npes);
        shmem_ctx_destroy(ctx);
    }

    shmem_barrier_all();
    EXPECT_EQUAL(next_task, TASKS + npes * THREADS);
    for (long task = 0; task < TASKS; task++)
        EXPECT_EQUAL(done[task], task + 1);
    shmem_finalize();
    return 0;
}
