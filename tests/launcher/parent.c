/* parent WHEN COMMAND: PE 0 runs COMMAND "during" the job or "after" finalize. With "exec" the
 * program replaces itself first. With "fork" its child is the PE, and with "spawn" that child
 * execs. */
#include "expect.h"

#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>

static void run_if(const char *now, char **argv, int pe)
{
    if (pe == 0 && strcmp(argv[1], now) == 0)
        EXPECT_EQUAL(system(argv[2]), 0);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3);
    bool spawns = strcmp(argv[1], "spawn") == 0;
    if (spawns || strcmp(argv[1], "fork") == 0) {
        int status;
        if (fork() > 0)
            return wait(&status) < 0 || status != 0;
        argv[1] = "during";
    }
    if (spawns || strcmp(argv[1], "exec") == 0)
        execl(argv[0], argv[0], "during", argv[2], NULL);
    shmem_init();
    int me = shmem_my_pe();
    printf("parent %d of %d\n", me, shmem_n_pes());
    run_if("during", argv, me);
    shmem_barrier_all();
    shmem_finalize();
    run_if("after", argv, me);
}
