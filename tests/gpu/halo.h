/* What halo.c shares with the kernel in halo_kernel.cu. */
#ifndef TESTS_GPU_HALO_H
#define TESTS_GPU_HALO_H

#include <stdint.h>

#ifdef __CUDACC__
#define ON_BOTH __host__ __device__
#else
#define ON_BOTH
#endif

/* A PE's slab has rows 1 to ROWS, between copies of its neighbours' nearest rows. */
enum { ROWS = 24, WIDTH = 200 };

struct step {
    uint32_t *next;
    const uint32_t *current;
    uint32_t *above, *below; /* if not NULL, they get copies of the first and the last row */
};

/* Each weight is odd, so no wrong input is lost, and its own, so no two can be swapped. */
static inline ON_BOTH uint32_t stencil(const uint32_t *above, const uint32_t *row,
                                       const uint32_t *below, int x)
{
    return 3 * row[x] + 5 * above[x] + 7 * below[x] + 11 * row[(x + 1) % WIDTH] +
           13 * row[(x + WIDTH - 1) % WIDTH];
}

static inline ON_BOTH void update_cell(struct step step, int y, int x)
{
    const uint32_t *row = step.current + y * WIDTH;
    uint32_t value = stencil(row - WIDTH, row, row + WIDTH, x);
    step.next[y * WIDTH + x] = value;
    if (y == 1 && step.above)
        step.above[x] = value;
    if (y == ROWS && step.below)
        step.below[x] = value;
}

/* Queues update_cell for each cell of the slab. Returns 0, or CUDA's error. */
struct CUstream_st;
#ifdef __CUDACC__
extern "C" int launch_step(struct step step, struct CUstream_st *stream);
#else
int launch_step(struct step step, struct CUstream_st *stream);
#endif

#endif
