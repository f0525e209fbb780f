// A fault whose message names C++ variables.
#include <shmem.h>

namespace solver
{
long table[2];
}
static long source;

int main(int argc, char **)
{
    shmem_init();
    shmem_long_put(solver::table + 1, &source, 1, argc - 1);
    shmem_finalize();
}
