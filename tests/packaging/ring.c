/* A user's program: it needs Symheap's own shmem.h, libshmem and libm. */
#include <math.h>
#include <shmem.h>
#include <stdio.h>

static double received;

int main(void)
{
    shmem_init();
    int me = shmem_my_pe();
    shmem_double_p(&received, cbrt(8.0 * (me + 1)), (me + 1) % shmem_n_pes());
    shmem_barrier_all();
    if (me == 1)
        printf("%s delivered %g\n", SHMEM_VENDOR_STRING, received);
    shmem_finalize();
    return 0;
}
