/* Puts, gets and barriers in stream order. */
#include "tests/gpu/buffers.h"

#include <semaphore.h>

enum { BYTES = 100000 };

/* A buffer goes round the ring, by puts and gets in turn, with no wait in between. */
static void pass_on(char *const buffers[2], int hops, sh_cu_stream stream)
{
    shmemx_barrier_all_on_stream(stream);
    for (int hop = 0; hop < hops; hop++) {
        char *dest = buffers[(hop + 1) % 2], *source = buffers[hop % 2];
        if (hop % 3)
            shmemx_putmem_on_stream(dest, source, BYTES, next_pe, stream);
        else
            shmemx_getmem_on_stream(dest, source, BYTES, previous_pe(), stream);
        shmemx_barrier_all_on_stream(stream);
    }
}

static void expect_arrival(char *const buffers[2], int hops, sh_cu_stream stream)
{
    DRIVER(cuStreamSynchronize(stream));
    unsigned origin = (unsigned)((me + npes - hops % npes) % npes);
    EXPECT(holds(buffers[hops % 2], pattern(BYTES, origin), BYTES));
    shmem_free(buffers[0]);
    shmem_free(buffers[1]);
}

static void ring_of(enum kind first, enum kind second, bool on_default_stream)
{
    enum { HOPS = 31 };
    char *buffers[] = {allocate(first, BYTES), allocate(second, BYTES)};
    sh_cu_stream stream = on_default_stream ? NULL : test_stream;
    fill(buffers[0], pattern(BYTES, (unsigned)me), BYTES);
    pass_on(buffers, HOPS, stream);
    expect_arrival(buffers, HOPS, stream);
}

static void rings(void)
{
    ring_of(DEVICE_HEAP, DEVICE_HEAP, false);
    ring_of(DEVICE_HEAP, DEVICE_HEAP, true);
    ring_of(DEVICE_HEAP, HOST_HEAP, false);
    ring_of(HOST_HEAP, HOST_HEAP, false);
}

static void block_stream(void *gate)
{
    while (sem_wait(gate))
        continue;
}

/* For one node. The last PE's stream stands still until every host has queued all its work, so a
 * host that waited for a GPU would hang, and a stream that did not wait would pass on old data. */
static void hosts_do_not_wait(void)
{
    enum { HOPS = 5 };
    static sem_t gate;
    char *buffers[] = {allocate(DEVICE_HEAP, BYTES), allocate(DEVICE_HEAP, BYTES)};
    char *first = pattern(BYTES, (unsigned)me);
    DRIVER(cuMemHostRegister(first, BYTES, 0));
    fill(buffers[0], blank(BYTES), BYTES);
    shmemx_barrier_all_on_stream(test_stream); /* the first opens the events */
    EXPECT_EQUAL(sem_init(&gate, 0, me != npes - 1), 0);
    DRIVER(cuLaunchHostFunc(test_stream, block_stream, &gate));
    shmemx_putmem_on_stream(buffers[0], first, BYTES, me, test_stream);
    pass_on(buffers, HOPS, test_stream);
    EXPECT_EQUAL(cuStreamQuery(test_stream), SH_CUDA_ERROR_NOT_READY);
    shmem_barrier_all();
    EXPECT_EQUAL(sem_post(&gate), 0);
    expect_arrival(buffers, HOPS, test_stream);
    DRIVER(cuMemHostUnregister(first));
    free(first);
}

/* It completes the ordinary puts before it too. */
static void ordinary_puts(void)
{
    char *dest = allocate(DEVICE_HEAP, BYTES), *source = allocate(DEVICE_HEAP, BYTES);
    for (unsigned round = 0; round < 10; round++) {
        fill(source, pattern(BYTES, round), BYTES);
        shmem_putmem_nbi(dest, source, BYTES, next_pe);
        shmemx_barrier_all_on_stream(test_stream);
        EXPECT(holds(dest, pattern(BYTES, round), BYTES));
        shmem_barrier_all();
    }
    shmem_free(dest);
    shmem_free(source);
}

/* The stream orders its operations on host memory too, which the race detector must know. */
static void in_order(void)
{
    static long word;
    long found = 0;
    choose_device();
    shmemx_putmem_on_stream(&word, &(long){1}, sizeof word, next_pe, test_stream);
    shmemx_putmem_on_stream(&word, &(long){2}, sizeof word, next_pe, test_stream);
    shmemx_getmem_on_stream(&found, &word, sizeof word, next_pe, test_stream);
    DRIVER(cuStreamSynchronize(test_stream));
    EXPECT_EQUAL(found, 2);
}

/* The stand-in aborts if memory goes while copies are queued on it. */
static void free_waits(void)
{
    enum { LARGE = 20 << 20 };
    char *block = allocate(DEVICE_HEAP, LARGE);
    shmemx_putmem_on_stream(block, block + LARGE / 2, LARGE / 2, next_pe, test_stream);
    shmem_free(block);
    DRIVER(cuStreamQuery(test_stream));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(rings), SCENARIO(hosts_do_not_wait),
                                                SCENARIO(ordinary_puts), SCENARIO(in_order),
                                                SCENARIO(free_waits)};
    return RUN_SCENARIOS(scenarios);
}
