/* A put between two PEs' device memory, against the driver's own copy to an IPC mapping.
 *
 *   oshcc -O2 -I. bench/device_put.c -l:libcuda.so.1 && oshrun -np 2 ./a.out [LARGEST [SECONDS]]
 *
 * Sizes go up to LARGEST bytes, or what fits, and each takes about SECONDS. The methods take turns,
 * so that a change of clock speed meets them all alike. Only wrong data makes the program fail. */
#include "tests/gpu/driver.h"

#include <shmem.h>
#include <shmemx.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum method { BARE, PUT, PUT_NBI, METHODS };
enum { SMALL = 8, LARGE = 2 << 20, FEWEST_ROUNDS = 9, MOST_ROUNDS = 5001, STAGE_WORDS = 1 << 19 };

static const char *const names[METHODS] = {"bare copy", "put", "put_nbi+quiet"};
static int me, targets, targets_met;
static sh_cu_stream stream;
static char *source, *dests[METHODS];

#define CUDA(call) require(call, #call)

static void require(sh_cu_result error, const char *call)
{
    if (error == SH_CUDA_SUCCESS)
        return;
    fprintf(stderr, "PE %d: %s failed with error %u\n", me, call, error);
    shmem_global_exit(1);
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void transfer(enum method method, size_t bytes)
{
    if (method == BARE) {
        CUDA(cuMemcpyDtoDAsync((uintptr_t)dests[BARE], (uintptr_t)source, bytes, stream));
        CUDA(cuStreamSynchronize(stream));
    } else if (method == PUT) {
        shmem_putmem(dests[PUT], source, bytes, 1);
    } else {
        shmem_putmem_nbi(dests[PUT_NBI], source, bytes, 1);
        shmem_quiet();
    }
}

static void copy(void *to, const void *from, size_t bytes)
{
    CUDA(cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, stream));
    CUDA(cuStreamSynchronize(stream));
}

/* It depends on the size, so that what an earlier size left does not pass. */
static uint64_t pattern(size_t word, size_t bytes)
{
    return (word + bytes) * 0x9e3779b97f4a7c15;
}

/* Writes the pattern to the block, or says whether it is there. */
static bool apply_pattern(char *block, size_t bytes, bool write)
{
    static uint64_t *stage;
    if (!stage && !(stage = malloc(STAGE_WORDS * sizeof *stage)))
        abort();
    for (size_t done = 0, words = bytes / 8; done < words; done += STAGE_WORDS) {
        size_t count = words - done < STAGE_WORDS ? words - done : STAGE_WORDS;
        if (!write)
            copy(stage, block + done * 8, count * 8);
        for (size_t i = 0; i < count; i++) {
            if (write)
                stage[i] = pattern(done + i, bytes);
            else if (stage[i] != pattern(done + i, bytes))
                return false;
        }
        if (write)
            copy(block + done * 8, stage, count * 8);
    }
    return true;
}

static void report(enum method method, size_t bytes, double time, double bare)
{
    printf("%10zu  %-13s %10.2f %8.2f %10.2f %8.2f %+9.2f %6.1f%%", bytes, names[method], time,
           (double)bytes / time / 1e3, bare, (double)bytes / bare / 1e3, time - bare,
           100 * bare / time);
    if (bytes == SMALL || bytes >= LARGE) {
        bool met = bytes == SMALL ? time - bare <= 2 : bare / time >= 0.95;
        printf("  %s: %s", bytes == SMALL ? "within 2 us" : "95% or more", met ? "met" : "MISSED");
        targets++;
        targets_met += met;
    }
    printf("\n");
    fflush(stdout);
}

static void measure(size_t bytes, double seconds)
{
    static double samples[METHODS][MOST_ROUNDS];
    int rounds = 0;
    double end = microseconds() + seconds * 1e6;
    for (; rounds < MOST_ROUNDS && (rounds < FEWEST_ROUNDS || microseconds() < end); rounds++) {
        for (int turn = 0; turn < METHODS; turn++) {
            enum method method = (rounds + turn) % METHODS;
            transfer(method, bytes); /* so that each finds the caches as it left them itself */
            double start = microseconds();
            transfer(method, bytes);
            samples[method][rounds] = microseconds() - start;
        }
    }
    for (enum method method = BARE; method < METHODS; method++) {
        qsort(samples[method], (size_t)rounds, sizeof(double), compare);
        if (method != BARE)
            report(method, bytes, samples[method][rounds / 2], samples[BARE][rounds / 2]);
    }
}

/* Returns the size of each buffer: the greatest power of two that is allowed and fits. */
static size_t allocate(size_t largest)
{
    static size_t available, least;
    static struct sh_cu_handle handle;
    size_t total, bytes = SMALL;
    CUDA(cuMemGetInfo(&available, &total));
    shmem_size_min_reduce(SHMEM_TEAM_WORLD, &least, &available, 1);
    /* The two PEs have seven buffers, perhaps on one GPU. */
    while (bytes * 2 <= largest && bytes * 2 <= least / 8)
        bytes *= 2;
    while (!(source = shmem_malloc_with_hints(3 * bytes, SHMEMX_MALLOC_DEVICE)))
        if ((bytes /= 2) < SMALL)
            require(SH_CUDA_ERROR_OUT_OF_MEMORY, "shmem_malloc_with_hints");
    dests[PUT] = source + bytes;
    dests[PUT_NBI] = source + 2 * bytes;

    sh_cu_address bare = 0;
    if (me == 1) {
        CUDA(cuMemAlloc(&bare, bytes < LARGE ? LARGE : bytes));
        CUDA(cuIpcGetMemHandle(&handle, bare));
    }
    shmem_broadcastmem(SHMEM_TEAM_WORLD, &handle, &handle, sizeof handle, 1);
    if (me == 0)
        CUDA(cuIpcOpenMemHandle(&bare, handle, SH_CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    dests[BARE] = (char *)(uintptr_t)bare;
    return bytes;
}

static double argument(int argc, char **argv, int index, double otherwise)
{
    if (index >= argc)
        return otherwise;
    char *end;
    double value = strtod(argv[index], &end);
    return end == argv[index] || *end || !(value < 1e15) ? -1 : value;
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    double allowed = argument(argc, argv, 1, 1 << 30), seconds = argument(argc, argv, 2, 0.5);
    if (shmem_n_pes() != 2 || argc > 3 || allowed < SMALL || seconds < 0) {
        if (me == 0)
            fprintf(stderr, "usage: oshrun -np 2 %s [LARGEST-BYTES [SECONDS]]\n", argv[0]);
        shmem_finalize();
        return 2;
    }
    int count, device;
    sh_cu_context context;
    CUDA(cuInit(0));
    CUDA(cuDeviceGetCount(&count));
    CUDA(cuDeviceGet(&device, me % count));
    CUDA(cuDevicePrimaryCtxRetain(&context, device));
    CUDA(cuCtxSetCurrent(context));
    CUDA(cuStreamCreate(&stream, SH_CU_STREAM_NON_BLOCKING));
    size_t largest = allocate((size_t)allowed);

    if (me == 0)
        printf("Medians, %s. Bare is cuMemcpyDtoDAsync and cuStreamSynchronize.\n"
               "%10s  %-13s %10s %8s %10s %8s %9s %7s  target\n",
               count > 1 ? "between two GPUs" : "within one GPU", "bytes", "routine", "us", "GB/s",
               "bare us", "GB/s", "extra us", "speed");
    for (size_t bytes = SMALL; bytes <= largest; bytes *= bytes < LARGE ? 8 : 2) {
        if (me == 0) {
            apply_pattern(source, bytes, true);
            measure(bytes, seconds);
        }
        shmem_barrier_all();
        for (enum method method = BARE; me == 1 && method < METHODS; method++) {
            if (!apply_pattern(dests[method], bytes, false)) {
                fprintf(stderr, "A %s of %zu bytes delivered wrong data\n", names[method], bytes);
                shmem_global_exit(1);
            }
        }
        shmem_barrier_all();
    }

    if (me == 0) {
        printf("All data arrived; %d of %d targets met\n", targets_met, targets);
        CUDA(cuIpcCloseMemHandle((uintptr_t)dests[BARE]));
    }
    shmem_free(source); /* its barrier lets PE 1 free what PE 0 had mapped */
    if (me == 1)
        CUDA(cuMemFree((uintptr_t)dests[BARE]));
    CUDA(cuStreamDestroy(stream));
    shmem_finalize();
    return 0;
}
