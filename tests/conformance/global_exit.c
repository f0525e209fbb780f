/* The last PE ends the job while the others wait for it. */
#include "suite.h"

int main(void)
{
    shmem_init();
    find_neighbours();
    if (me == npes - 1)
        shmem_global_exit(42);
    shmem_barrier_all();
    return EXIT_FAILURE;
}
