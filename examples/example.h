/* What the examples have in common: arguments, a clock, random numbers and the verdict. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Ends the job over something that every PE has noticed, with one message. */
static inline void give_up(const char *message, const char *detail)
{
    if (shmem_my_pe() == 0)
        fprintf(stderr, "%s %s\n", message, detail);
    shmem_finalize();
    exit(EXIT_FAILURE);
}

static inline long size_argument(int argc, char **argv, int position, long fallback)
{
    if (position >= argc)
        return fallback;
    char *end;
    long value = strtol(argv[position], &end, 10);
    if (*end != '\0' || value < 1 || value > 1000000000)
        give_up("a size is a whole number from 1 to 1000000000, not", argv[position]);
    return value;
}

/* Collective: every PE gets a zeroed block at the same offset in its heap. This is shmem_calloc,
 * except that in Open MPI 4.1 a neighbour's first update to such a block can be wiped. */
static inline void *symmetric_array(long count, size_t size)
{
    void *block = shmem_malloc((size_t)count * size);
    if (block == NULL)
        give_up("out of symmetric memory:", "choose a smaller size or raise SHMEM_SYMMETRIC_SIZE");
    memset(block, 0, (size_t)count * size);
    shmem_barrier_all();
    return block;
}

static inline void *private_array(long count, size_t size)
{
    void *array = calloc((size_t)count, size);
    if (array == NULL) {
        perror("calloc");
        shmem_global_exit(EXIT_FAILURE);
    }
    return array;
}

static inline double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The nth number of a fixed pseudo-random sequence (SplitMix64). */
static inline unsigned long random_number(unsigned long n)
{
    n = (n + 1) * 0x9e3779b97f4a7c15UL;
    n = (n ^ (n >> 30)) * 0xbf58476d1ce4e5b9UL;
    n = (n ^ (n >> 27)) * 0x94d049bb133111ebUL;
    return n ^ (n >> 31);
}

/* Collective. From OpenSHMEM 1.5 on, shmem_sum_reduce does this in one call. */
static inline unsigned long sum_over_pes(unsigned long value)
{
    unsigned long *total = symmetric_array(1, sizeof *total);
    shmem_ulong_atomic_add(total, value, 0);
    shmem_barrier_all();
    unsigned long sum = shmem_ulong_g(total, 0);
    shmem_free(total);
    return sum;
}

/* Collective: prints the outcome once, finalizes, and returns the exit status. */
static inline int finish(const char *work, double elapsed, unsigned long my_errors)
{
    unsigned long errors = sum_over_pes(my_errors);
    if (shmem_my_pe() == 0) {
        printf("%s on %d PEs in %.6f s: %s\n", work, shmem_n_pes(), elapsed,
               errors == 0 ? "correct" : "WRONG");
        fflush(stdout);
    }
    shmem_finalize();
    return errors == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
