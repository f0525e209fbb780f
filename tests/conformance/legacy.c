/* A program as written before version 1.2: the old names, the old headers, and no finalize. */
#include <mpp/shmem.h>

#include "suite.h"

int main(void)
{
    start_pes(0);
    start_pes(12345);
    find_neighbours();
    EXPECT_EQUAL(_my_pe(), me);
    EXPECT_EQUAL(_num_pes(), npes);

    long *block = (long *)shmalloc(sizeof *block);
    long *aligned = (long *)shmemalign(4096, sizeof *aligned);
    EXPECT(block != NULL && aligned != NULL && (uintptr_t)aligned % 4096 == 0);
    shmem_long_p(block, me, right);
    block = (long *)shrealloc(block, 1000 * sizeof *block);
    EXPECT(block != NULL && *block == left);
    shmem_long_p(&block[999], me, right);
    shmem_long_p(aligned, me, right);
    shmem_barrier_all();
    EXPECT(block[999] == left && *aligned == left);
    shfree(block);

    /* The implicit finalize must keep the neighbour's memory alive, however late this PE is. */
    EXPECT_EQUAL(shmem_long_g(aligned, right), me);
    return 0;
}
