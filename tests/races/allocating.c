/* Threads that keep the allocator's mutexes busy. */
#include "expect.h"

#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, BLOCKS = 64 };

static long words[THREADS];

static void *allocate(void *word)
{
    void *volatile blocks[BLOCKS];
    for (size_t round = 0; round < 50; round++) {
        for (size_t i = 0; i < BLOCKS; i++)
            blocks[i] = malloc(16 + i * round * 40);
        for (size_t i = 0; i < BLOCKS; i++)
            free(blocks[i]);
        shmem_long_p(word, 1, (shmem_my_pe() + 1) % shmem_n_pes());
        shmem_fence();
    }
    return NULL;
}

int main(void)
{
    int provided;
    pthread_t threads[THREADS];
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    for (int i = 0; i < THREADS; i++)
        EXPECT_EQUAL(pthread_create(&threads[i], NULL, allocate, &words[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    shmem_finalize();
    return 0;
}
