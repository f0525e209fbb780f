/* Makes the mistake that its argument names, with device memory. */
#include "tests/gpu/buffers.h"

/* clang-format off */
#define MISTAKES(X) \
    X(atomic, shmem_long_atomic_fetch_add(device, 1, next_pe)) \
    X(update, shmem_long_atomic_inc(device, next_pe)) \
    X(fetch_into, shmem_long_atomic_fetch_nbi(own, host, next_pe)) \
    X(signal, shmem_putmem_signal(host, host + 1, 8, (uint64_t *)device, 1, SHMEM_SIGNAL_SET, next_pe)) \
    X(signal_fetch, shmem_signal_fetch((uint64_t *)device)) \
    X(wait, shmem_long_wait_until(device, SHMEM_CMP_EQ, 1)) \
    X(test_status, shmem_long_test_any(host, 2, (int *)own, SHMEM_CMP_EQ, 1)) \
    X(test_values, shmem_long_test_all_vector(host, 2, NULL, SHMEM_CMP_EQ, own)) \
    X(test_indices, shmem_long_test_some(host, 2, (size_t *)own, NULL, SHMEM_CMP_EQ, 0)) \
    X(lock, shmem_set_lock(device)) \
    X(pe_quiet, shmem_pe_quiet((int *)own, 1)) \
    X(reduce_to, shmem_long_sum_reduce(SHMEM_TEAM_WORLD, device, host, 1)) \
    X(reduce_from, shmem_long_sum_reduce(SHMEM_TEAM_WORLD, host, device, 1)) \
    X(scan_from, shmem_long_sum_inscan(SHMEM_TEAM_WORLD, host, own, 1)) \
    X(psync, shmem_barrier(0, 0, npes, (long *)allocate(DEVICE_HEAP, sizeof(long[SHMEM_SYNC_SIZE])))) \
    X(exchange_from, shmemx_alltoallvmem(SHMEM_TEAM_WORLD, host, 16, received, own, sent)) \
    X(exchange_to, shmemx_alltoallvmem(SHMEM_TEAM_WORLD, device, 16, received, host, sent)) \
    X(exchange_sizes, shmemx_alltoallvmem(SHMEM_TEAM_WORLD, host, 16, received, host + 8, (size_t *)own)) \
    X(request, shmemx_team_sync_nb(SHMEM_TEAM_WORLD, (shmemx_req_h *)own)) \
    X(request_from, shmemx_broadcastmem_nb(SHMEM_TEAM_WORLD, host, own, 8, 0, &request)) \
    X(request_to, shmemx_alltoallmem_nb(SHMEM_TEAM_WORLD, device, host, 8, &request)) \
    X(realloc, shmem_realloc(device, 100)) \
    X(private_dest, shmem_putmem(own, host, 8, next_pe)) \
    X(bad_pe, shmemx_putmem_on_stream(device, own, 8, npes, NULL)) \
    X(overrun, shmem_getmem(host, device, 1 << 30, next_pe)) \
    X(block_overrun, shmem_putmem(device, host, BYTES + 8, next_pe)) \
    X(freed_twice, (shmem_free(device), shmem_free(device))) \
    X(inside_block, shmem_free(device + 1)) \
    X(unlike_hints, shmem_malloc_with_hints(8, me ? SHMEMX_MALLOC_DEVICE : 0)) \
    X(unlike_dests, shmem_broadcastmem(SHMEM_TEAM_WORLD, me ? device : host, own, 8, 0))
/* clang-format on */

enum { BYTES = 256 };

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 2);
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    next_pe = (me + 1) % npes;
    if (strcmp(argv[1], "stream_without_gpu") == 0)
        shmemx_barrier_all_on_stream(NULL);
    long *device = (long *)allocate(DEVICE_HEAP, BYTES),
         *own = (long *)allocate(DEVICE_PRIVATE, BYTES);
    long *host = shmem_calloc(2, BYTES);
    size_t sent[] = {8, 8}, received[2];
    shmemx_req_h request;
#define MAKE(name, call)             \
    if (strcmp(argv[1], #name) == 0) \
        (void)(call);
    MISTAKES(MAKE)
    shmem_finalize();
    return EXIT_SUCCESS;
}
