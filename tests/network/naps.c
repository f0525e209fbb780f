/* PE 0 fetches from PE 1, which makes no call meanwhile. PE 1 prints how many of its progress
 * thread's sleeps ran to their limit, and how many of those were long. Link with -ldl. */
#include "expect.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdatomic.h>

enum { FETCHES = 200, SHORT_NS = 1000000 };

static long counter;
static atomic_long naps, long_naps;

int ppoll(struct pollfd *descriptors, nfds_t count, const struct timespec *limit,
          const sigset_t *mask)
{
    int (*real)(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *);
    *(void **)&real = dlsym(RTLD_NEXT, "ppoll");
    int ready = real(descriptors, count, limit, mask);
    if (ready == 0 && limit && __atomic_load_n(&counter, __ATOMIC_RELAXED) > 0) {
        naps++;
        long_naps += limit->tv_sec || limit->tv_nsec > SHORT_NS;
    }
    return ready;
}

int main(void)
{
    shmem_init();
    if (shmem_my_pe() == 0) {
        usleep(20000); /* until PE 1's thread has taken over */
        for (long i = 0; i < FETCHES; i++)
            EXPECT_EQUAL(shmem_long_atomic_fetch_inc(&counter, 1), i);
    } else {
        while (__atomic_load_n(&counter, __ATOMIC_RELAXED) < FETCHES)
            usleep(1000);
        printf("%ld long of %ld\n", long_naps, naps);
    }
    shmem_finalize();
    return 0;
}
