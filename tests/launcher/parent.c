/* parent WHEN COMMAND: PE 0 runs COMMAND "before" init, "during" the job or "after" finalize.
 * With "exec" the program replaces itself first, and with "fork" its child is the PE. */
#include "expect.h"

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
    if (strcmp(argv[1], "exec") == 0)
        execl(argv[0], argv[0], "during", argv[2], NULL);
    if (strcmp(argv[1], "fork") == 0) {
        int status;
        if (fork() > 0)
            return wait(&status) < 0 || status != 0;
        argv[1] = "during";
    }
    const char *rank = getenv("PMIX_RANK");
    run_if("before", argv, rank && strcmp(rank, "0") != 0);
    shmem_init();
    int me = shmem_my_pe();
    printf("parent %d of %d\n", me, shmem_n_pes());
    run_if("during", argv, me);
    shmem_barrier_all();
    shmem_finalize();
    run_if("after", argv, me);
}
