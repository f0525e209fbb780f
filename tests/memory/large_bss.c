/* A 5 GiB array of zeros, and a large initialised one, which the large code models place apart. */
#include "memory.h"

#include <sys/wait.h>

#define WORDS (5 * GIB / sizeof(long))

static long zeros[WORDS];
static long initialised[1 << 15] = {[1000] = 4};
static long small;

int main(void)
{
    zeros[WORDS / 2] = 8;
    shmem_init();
    EXPECT_EQUAL(shmem_long_g(&zeros[WORDS / 2], next_pe()), 8);
    EXPECT_EQUAL(shmem_long_g(&initialised[1000], next_pe()), 4);
    long *block = shmem_malloc(MIB);
    long *words[] = {zeros, &zeros[WORDS - 1], initialised, &small, block, block + MIB / 8 - 1};
    enum { COUNT = sizeof words / sizeof *words };
    for (int i = 0; i < COUNT; i++) {
        EXPECT(shmem_ptr(words[i], next_pe()));
        shmem_long_p(words[i], 100 + i, next_pe());
    }
    shmem_barrier_all();

    pid_t child = fork();
    if (child == 0) {
        bool inherited = zeros[WORDS - 1] == 101 && initialised[0] == 102;
        zeros[0] = initialised[0] = 0;
        _exit(!inherited);
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    for (int i = 0; i < COUNT; i++)
        EXPECT_EQUAL(*words[i], 100 + i);
    EXPECT(resident_shared() < 20 * MIB);
    shmem_finalize();
    _exit(EXIT_SUCCESS); /* LeakSanitizer would read all 5 GiB */
}
