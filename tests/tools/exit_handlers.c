/* A correct program that finalizes in an exit handler, which also runs in a forked child and during
 * a global exit. Each process that runs its handlers to the end says so. */
#include "expect.h"

#include <sys/wait.h>

static void save(void)
{
    puts("saved");
}

int main(void)
{
    shmem_init();
    EXPECT(atexit(save) == 0 && atexit(shmem_finalize) == 0);
    if (shmem_my_pe() == 0) {
        pid_t child = fork();
        if (child == 0)
            exit(0);
        int status;
        EXPECT(waitpid(child, &status, 0) == child);
        EXPECT_EQUAL(status, 0);
        shmem_global_exit(0);
    }
    static long never;
    shmem_long_wait_until(&never, SHMEM_CMP_EQ, 1);
}
