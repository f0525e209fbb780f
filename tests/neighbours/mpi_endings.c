/* mpi_endings HOW: ways for a program with both libraries to end early. */
#include <mpi.h>
#include <string.h>

#include "expect.h"

/* As an MPI would that is linked with Slurm's library. */
static void start_as_pmi2(void)
{
    const char *number = getenv("PMI_FD");
    EXPECT(number);
    int fd = (int)strtol(number, NULL, 10);
    shmem_init();
    dprintf(fd, "cmd=init pmi_version=2 pmi_subversion=0\n");
    pause();
}

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 2);
    const char *how = argv[1];
    if (strcmp(how, "pmi2") == 0)
        start_as_pmi2();
    MPI_Init(NULL, NULL);
    if (strcmp(how, "too-late") == 0)
        MPI_Finalize();
    shmem_init();
    int me = shmem_my_pe();
    if (strcmp(how, "abort") == 0 && me == 1)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(how, "child") == 0 && me == 0)
        EXPECT_EQUAL(system(getenv("CHILD")), 0);
    if (strcmp(how, "global") == 0) {
        static char buffer[BUFSIZ]; /* MPI_Init has left stdout with one of a single byte */
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
        printf("output of PE %d\n", me);
        shmem_barrier_all();
        if (me == 1) {
            usleep(200000); /* the behaviour under test is that the others wait in MPI_Finalize */
            shmem_global_exit(7);
        }
        MPI_Finalize();
    }
    shmem_finalize();
    if (strcmp(how, "desert") != 0 || me != 1)
        MPI_Finalize();
    return 0;
}
