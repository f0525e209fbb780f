/* Threads that keep the allocator's locks busy, and one that forks meanwhile. */
#include "expect.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, BLOCKS = 64 };

static long words[THREADS];

/* The detector allocates for each new mutex. */
static void use_as_mutex(pthread_mutex_t *mutex)
{
    pthread_mutex_init(mutex, NULL);
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
    pthread_mutex_destroy(mutex);
}

static void *allocate(void *word)
{
    void *volatile blocks[BLOCKS];
    for (size_t round = 0; round < 50; round++) {
        for (size_t i = 0; i < BLOCKS; i++)
            blocks[i] = malloc(sizeof(pthread_mutex_t) + i * round * 40);
        for (size_t i = 0; i < BLOCKS; i++)
            use_as_mutex(blocks[i]);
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
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        EXPECT_EQUAL(waitpid(child, NULL, 0), child);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    shmem_finalize();
    return 0;
}
