/* Each PE prints what its neighbour put into its heap and into a global. With the argument "stay",
 * PE 0 then never reaches the last barrier; with "crash", PE 1 dies before it; with "leak", memory
 * is lost. */
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int global;
static void *volatile kept;

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    int *heap = (int *)shmem_malloc(sizeof *heap);
    shmem_int_p(heap, me, (me + 1) % npes);
    shmem_int_p(&global, me, (me + 1) % npes);
    shmem_barrier_all();
    printf("PE %d of %d got %d %d\n", me, npes, *heap, global);
    if (strcmp(mode, "stay") == 0) {
        printf("pid %d\n", (int)getpid());
        fflush(stdout);
        if (me == 0)
            pause();
    }
    if (strcmp(mode, "crash") == 0 && me == 1) {
        signal(SIGSEGV, SIG_DFL); /* a sanitizer would catch it */
        raise(SIGSEGV);
    }
    for (int i = 0; strcmp(mode, "leak") == 0 && i < 2; i++)
        kept = malloc(12345);
    shmem_barrier_all();
    shmem_finalize();
    return 0;
}
