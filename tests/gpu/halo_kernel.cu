/* The real kernel of halo.c. */
#include "halo.h"

static __global__ void update_slab(struct step step)
{
    update_cell(step, blockIdx.x + 1, threadIdx.x);
}

int launch_step(struct step step, cudaStream_t stream)
{
    update_slab<<<ROWS, WIDTH, 0, stream>>>(step);
    return cudaGetLastError();
}
