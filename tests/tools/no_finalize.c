/* An old program, which moves to another directory and never finalizes. Given an argument, PE 1
 * leaves before the barrier. */
#include "expect.h"

static long word;

int main(int argc, char **argv)
{
    (void)argv;
    start_pes(0);
    EXPECT(chdir("/") == 0);
    if (argc > 1 && _my_pe() == 1)
        return 0;
    shmem_long_add(&word, 1, 0);
    shmem_barrier_all();
    return 0;
}
