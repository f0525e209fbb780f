/* mpi_late LIBRARY: loads an MPI library after shmem_init, as a Python program might. */
#include <dlfcn.h>

#include "expect.h"

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 2);
    shmem_init();
    EXPECT(dlopen(argv[1], RTLD_LAZY));
    shmem_finalize();
    return 0;
}
