/* Each PE writes its number into a global variable of the next PE. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

/* Globals and statics are symmetric: every PE has one, and any PE can reach it. */
static int greeter = -1;

int main(void)
{
    shmem_init();
    int me = shmem_my_pe();
    int pes = shmem_n_pes();

    shmem_int_p(&greeter, me, (me + 1) % pes);
    shmem_barrier_all();
    printf("Hello from PE %d of %d, greeted by PE %d\n", me, pes, greeter);

    shmem_finalize();
    return greeter == (me + pes - 1) % pes ? EXIT_SUCCESS : EXIT_FAILURE;
}
