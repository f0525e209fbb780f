/* with_mpi FIRST_TO_START FIRST_TO_STOP, each "mpi" or "shmem": whichever library is running
 * communicates at every stage. Starting with "cycles" runs OpenSHMEM alone three times first. */
#include <mpi.h>
#include <stdbool.h>
#include <string.h>

#include "expect.h"

static void use_mpi(void)
{
    int rank, size, sum;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT(size > 1 && sum == size * (size - 1) / 2);
}

static void use_shmem(void)
{
    static int global;
    int me = shmem_my_pe(), npes = shmem_n_pes();
    global = -1;
    int *heap = shmem_calloc(1, sizeof *heap);
    shmem_int_p(&global, me, (me + 1) % npes);
    shmem_int_atomic_add(heap, me + 1, 0);
    shmem_barrier_all();
    EXPECT(npes > 1 && global == (me + npes - 1) % npes);
    EXPECT_EQUAL(*heap, me == 0 ? npes * (npes + 1) / 2 : 0);
    shmem_free(heap);
}

/* MPI carries symmetric memory, and a put lands while its target is blocked in MPI. */
static void use_both(void)
{
    enum { COUNT = 100000 };
    static int global[COUNT];
    int rank, size, me = shmem_my_pe(), npes = shmem_n_pes();
    int right = (me + 1) % npes, left = (me + npes - 1) % npes;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    EXPECT(rank == me && size == npes);

    int *heap = shmem_malloc(sizeof global);
    for (int i = 0; i < COUNT; i++)
        heap[i] = me + i;
    MPI_Sendrecv(heap, COUNT, MPI_INT, right, 0, global, COUNT, MPI_INT, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    shmem_int_put(heap, global, COUNT, left);
    shmem_quiet();
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++)
        EXPECT(global[i] == left + i && heap[i] == me + i);
    shmem_free(heap);
}

static void start(bool mpi)
{
    if (mpi) {
        EXPECT_EQUAL(MPI_Init(NULL, NULL), MPI_SUCCESS);
        use_mpi();
    } else {
        shmem_init();
        use_shmem();
    }
}

static void use_and_stop(bool mpi)
{
    if (mpi) {
        use_mpi();
        EXPECT_EQUAL(MPI_Finalize(), MPI_SUCCESS);
    } else {
        use_shmem();
        shmem_finalize();
    }
}

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 3);
    bool mpi_starts = strcmp(argv[1], "mpi") == 0, mpi_stops = strcmp(argv[2], "mpi") == 0;
    /* MPI must also be able to start after OpenSHMEM has come and gone. */
    if (strcmp(argv[1], "cycles") == 0) {
        for (int cycle = 0; cycle < 3; cycle++) {
            start(false);
            use_and_stop(false);
        }
        mpi_starts = true;
    }
    start(mpi_starts);
    start(!mpi_starts);
    use_both();
    use_and_stop(mpi_stops);
    use_and_stop(!mpi_stops);
    return 0;
}
