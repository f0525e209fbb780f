/* A five-point stencil on a torus in device memory, compared exactly with a serial computation.
 *
 *   halo FORM...
 *
 * blocking  the host waits for the kernel, puts the edges and calls shmem_barrier_all
 * stream    the puts and the barrier go on the kernel's stream, and the host never waits for it
 * pointer   likewise, but the kernel stores the edges itself, through shmem_ptr */
#include "halo.h"
#include "driver.h"
#include "expect.h"

#include <shmemx.h>
#include <stdbool.h>
#include <string.h>

enum { STEPS = 40, SLAB = (ROWS + 2) * WIDTH, ROW_BYTES = WIDTH * sizeof(uint32_t) };

#define CUDA(call) EXPECT_EQUAL(call, SH_CUDA_SUCCESS)

static int me, pes;
static sh_cu_stream stream;

#ifdef STAND_IN
static void update_slab(void **pointers, void *has_neighbours)
{
    struct step step = {pointers[0], pointers[1], NULL, NULL};
    if (*(bool *)has_neighbours) {
        step.above = pointers[2];
        step.below = pointers[3];
    }
    for (int y = 1; y <= ROWS; y++)
        for (int x = 0; x < WIDTH; x++)
            update_cell(step, y, x);
}

int launch_step(struct step step, sh_cu_stream on)
{
    sh_cu_address addresses[] = {(uintptr_t)step.next, (uintptr_t)step.current,
                                 (uintptr_t)step.above, (uintptr_t)step.below};
    bool has_neighbours = step.above;
    return (int)stand_in_launch(on, update_slab, addresses, has_neighbours ? 4 : 2, &has_neighbours,
                                sizeof has_neighbours);
}
#endif

static void copy(void *dest, const void *source, size_t bytes)
{
    CUDA(cuMemcpyAsync((uintptr_t)dest, (uintptr_t)source, bytes, stream));
    CUDA(cuStreamSynchronize(stream));
}

static uint32_t *row_of_torus(uint32_t *torus, int y)
{
    return torus + (y + pes * ROWS) % (pes * ROWS) * WIDTH;
}

static void step_serially(uint32_t *next, uint32_t *torus)
{
    for (int y = 0; y < pes * ROWS; y++)
        for (int x = 0; x < WIDTH; x++)
            next[y * WIDTH + x] = stencil(row_of_torus(torus, y - 1), row_of_torus(torus, y),
                                          row_of_torus(torus, y + 1), x);
}

/* One barrier a step is enough: neighbours write to the slab that this step does not read. */
static void step_on_device(const char *form, uint32_t *next, const uint32_t *current)
{
    int up = (me + pes - 1) % pes, down = (me + 1) % pes;
    uint32_t *first = next + WIDTH, *last = next + ROWS * WIDTH;
    uint32_t *top_halo = next, *bottom_halo = last + WIDTH;
    struct step step = {next, current, NULL, NULL};
    if (strcmp(form, "blocking") == 0) {
        CUDA(launch_step(step, stream));
        CUDA(cuStreamSynchronize(stream));
        shmem_putmem(bottom_halo, first, ROW_BYTES, up);
        shmem_putmem(top_halo, last, ROW_BYTES, down);
        shmem_barrier_all();
    } else if (strcmp(form, "stream") == 0) {
        CUDA(launch_step(step, stream));
        shmemx_putmem_on_stream(bottom_halo, first, ROW_BYTES, up, stream);
        shmemx_putmem_on_stream(top_halo, last, ROW_BYTES, down, stream);
        shmemx_barrier_all_on_stream(stream);
    } else {
        EXPECT(strcmp(form, "pointer") == 0);
        step.above = shmem_ptr(bottom_halo, up);
        step.below = shmem_ptr(top_halo, down);
        EXPECT(step.above && step.below);
        CUDA(launch_step(step, stream));
        shmemx_barrier_all_on_stream(stream);
    }
}

static void solve(const char *form, uint32_t seed)
{
    static uint32_t slab[SLAB];
    size_t cells = (size_t)pes * ROWS * WIDTH;
    uint32_t *host = malloc(2 * cells * sizeof *host);
    uint32_t *device = shmem_malloc_with_hints(2 * sizeof slab, SHMEMX_MALLOC_DEVICE);
    EXPECT(host && device);
    for (size_t i = 0; i < cells; i++)
        host[i] = seed = seed * 1664525 + 1013904223;
    for (int y = 0; y < ROWS + 2; y++)
        memcpy(slab + y * WIDTH, row_of_torus(host, me * ROWS + y - 1), ROW_BYTES);
    copy(device, slab, sizeof slab);
    shmem_barrier_all();

    for (int t = 0; t < STEPS; t++)
        step_on_device(form, device + (t + 1) % 2 * SLAB, device + t % 2 * SLAB);
    copy(slab, device + STEPS % 2 * SLAB, sizeof slab);

    for (int t = 0; t < STEPS; t++)
        step_serially(host + (t + 1) % 2 * cells, host + t % 2 * cells);
    for (int y = 0; y < ROWS + 2; y++) {
        const uint32_t *expected = row_of_torus(host + STEPS % 2 * cells, me * ROWS + y - 1);
        for (int x = 0; x < WIDTH; x++)
            EXPECT_EQUAL(slab[y * WIDTH + x], expected[x]);
    }
    shmem_free(device);
    free(host);
    if (me == 0)
        printf("%s: exact after %d steps\n", form, STEPS);
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    pes = shmem_n_pes();
    int count, device;
    sh_cu_context context;
    CUDA(cuInit(0));
    CUDA(cuDeviceGetCount(&count));
    CUDA(cuDeviceGet(&device, me % count));
    CUDA(cuDevicePrimaryCtxRetain(&context, device));
    CUDA(cuCtxSetCurrent(context));
    CUDA(cuStreamCreate(&stream, SH_CU_STREAM_NON_BLOCKING));

    /* A seed for each, so that what one form leaves in memory cannot pass for the next's answer. */
    for (int i = 1; i < argc; i++)
        solve(argv[i], (uint32_t)i);

    CUDA(cuStreamDestroy(stream));
    shmem_finalize();
    return 0;
}
