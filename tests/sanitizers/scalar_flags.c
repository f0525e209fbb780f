/* A thread's p and g meet another thread's atomics on one word, as they meet the network's thread
 * on a PE's own memory. ThreadSanitizer fails this if the library's accesses are not atomic. */
#include "expect.h"

#include <pthread.h>

static long stored, loaded;

static void *use_atomics(void *unused)
{
    shmem_long_atomic_set(&loaded, 1, 0);
    shmem_long_wait_until(&stored, SHMEM_CMP_EQ, 2);
    return unused;
}

int main(void)
{
    int provided;
    pthread_t thread;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    EXPECT(!pthread_create(&thread, NULL, use_atomics, NULL));
    while (!shmem_long_g(&loaded, 0))
        continue;
    shmem_long_p(&stored, 2, 0);
    pthread_join(thread, NULL);
    EXPECT_EQUAL(stored, 2);
    shmem_finalize();
    return 0;
}
