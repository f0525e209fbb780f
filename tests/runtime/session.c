/* Updates that a batch session holds back still obey fence, quiet and progress. */
#include "expect.h"

#include <pthread.h>

enum { WORDS = 1000, THREADS = 3, ROUNDS = 50 };
static long table[WORDS], flag, lone;
static int next;

static void *add_to_table(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
        for (int i = 0; i < WORDS; i++)
            shmem_long_atomic_add(&table[i], i, next);
        if (round % 2)
            shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
    }
    return unused;
}

int main(void)
{
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    next = (shmem_my_pe() + 1) % shmem_n_pes();

    /* This thread comes first, so it fills the queue while the others drain it. */
    shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
    pthread_t threads[THREADS];
    for (int i = 1; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, add_to_table, NULL) == 0);
    add_to_table(NULL);
    for (int i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
    shmem_long_atomic_inc(&table[0], next);
    shmem_fence();
    shmem_long_p(&flag, 1, next);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    EXPECT_EQUAL(table[0], 1);
    for (int i = 1; i < WORDS; i++)
        EXPECT_EQUAL(table[i], i * THREADS * ROUNDS);

    shmem_long_atomic_inc(&lone, next);
    shmem_quiet();
    EXPECT_EQUAL(shmem_long_atomic_fetch(&lone, next), 1);
    shmem_barrier_all();

    /* No further call pushes this one out. */
    shmem_long_atomic_inc(&lone, next);
    while (__atomic_load_n(&lone, __ATOMIC_ACQUIRE) != 2)
        sched_yield();
    shmem_finalize();
    return 0;
}
