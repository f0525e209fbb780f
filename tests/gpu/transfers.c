/* Puts and gets between each kind of symmetric memory and each kind of local buffer. */
#include "tests/gpu/buffers.h"

#include <pthread.h>

enum { MARGIN = 3, ROOM = 1400000, ROUNDS = 40 };
enum form { BLOCKING, NONBLOCKING, SIGNALLING, SIGNALLING_NONBLOCKING, ON_STREAM, STRIDED };

struct shape {
    size_t block, blocks, dest_stride, source_stride;
};

static uint64_t signal_word;
static long flag, answer;

static void issue(bool is_put, enum form form, char *dest, const char *source, struct shape shape,
                  int pe)
{
    size_t bytes = shape.block;
    if (form == STRIDED)
        (is_put ? shmem_ibput8 : shmem_ibget8)(dest, source, (ptrdiff_t)shape.dest_stride,
                                               (ptrdiff_t)shape.source_stride, bytes, shape.blocks,
                                               pe);
    else if (form == BLOCKING)
        (is_put ? shmem_putmem : shmem_getmem)(dest, source, bytes, pe);
    else if (form == NONBLOCKING)
        (is_put ? shmem_putmem_nbi : shmem_getmem_nbi)(dest, source, bytes, pe);
    else if (form == ON_STREAM)
        (is_put ? shmemx_putmem_on_stream : shmemx_getmem_on_stream)(dest, source, bytes, pe,
                                                                     test_stream);
    else
        (form == SIGNALLING ? shmem_putmem_signal : shmem_putmem_signal_nbi)(
            dest, source, bytes, &signal_word, 1, SHMEM_SIGNAL_ADD, pe);
}

/* Each side is checked as early as the routine's promise allows. */
static void transfer(bool is_put, enum form form, char *symmetric, char *local, struct shape shape)
{
    static uint64_t signals;
    static unsigned round;
    char *dest = is_put ? symmetric : local, *source = is_put ? local : symmetric;
    size_t dest_bytes = (shape.blocks - 1) * shape.dest_stride + shape.block + 2 * MARGIN;
    size_t source_bytes = (shape.blocks - 1) * shape.source_stride + shape.block + 1;
    char *expected = blank(dest_bytes);
    char *sent = pattern(source_bytes, ++round + (unsigned)(is_put ? previous_pe() : next_pe));
    for (size_t i = 0; i < shape.blocks; i++)
        memcpy(expected + MARGIN + i * shape.dest_stride, sent + 1 + i * shape.source_stride,
               shape.block);
    free(sent);
    fill(dest, blank(dest_bytes), dest_bytes);
    fill(source, pattern(source_bytes, round + (unsigned)me), source_bytes);
    shmem_barrier_all();

    issue(is_put, form, dest + MARGIN, source + 1, shape, next_pe);
    if (form == NONBLOCKING || form == SIGNALLING_NONBLOCKING)
        shmem_quiet();
    if (form == ON_STREAM)
        DRIVER(cuStreamSynchronize(test_stream));
    if (is_put)
        fill(source, blank(source_bytes), source_bytes);
    if (form == SIGNALLING || form == SIGNALLING_NONBLOCKING)
        shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, ++signals);
    else if (is_put && (form == NONBLOCKING || form == ON_STREAM))
        shmem_sync_all();
    else if (is_put)
        shmem_barrier_all();
    EXPECT(holds(dest, expected, dest_bytes));
    shmem_barrier_all();
}

static void in_each_pairing(void (*run)(char *symmetric, char *local))
{
    for (enum kind remote = HOST_HEAP; remote <= DEVICE_HEAP; remote++) {
        char *symmetric = allocate(remote, ROOM);
        for (enum kind kind = 0; kind < KINDS; kind++) {
            char *local = allocate(kind, ROOM);
            if (is_on_device(remote) || kind != HOST_HEAP)
                run(symmetric, local);
            release(kind, local);
        }
        release(remote, symmetric);
    }
}

/* The last size fills the slots of staging more than once. */
static void contiguous_pairing(char *symmetric, char *local)
{
    static const size_t sizes[] = {1, 257, ROOM - 2 * MARGIN};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        for (enum form form = BLOCKING; form < STRIDED; form++) {
            struct shape shape = {sizes[i], 1, 0, 0};
            transfer(true, form, symmetric, local, shape);
            if (form != SIGNALLING && form != SIGNALLING_NONBLOCKING)
                transfer(false, form, symmetric, local, shape);
        }
    }
}

static void contiguous(void)
{
    in_each_pairing(contiguous_pairing);
}

static void strided_pairing(char *symmetric, char *local)
{
    static const struct shape shapes[] = {
        {8, 33, 24, 40}, {5, 7, 5, 5}, {1000, 600, 1024, 1536}, {300001, 3, 300002, 400000}};
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        transfer(true, STRIDED, symmetric, local, shapes[i]);
        transfer(false, STRIDED, symmetric, local, shapes[i]);
    }
}

static void strided(void)
{
    in_each_pairing(strided_pairing);
}

static void typed(void)
{
    static const int constants[] = {7, 8, 9};
    long *longs = (long *)allocate(DEVICE_HEAP, 8 * sizeof(long double));
    shmem_long_p(longs, me + 100, next_pe);
    shmem_longdouble_p((long double *)longs + 4, me + 0.5L, next_pe);
    shmem_long_iput(longs + 1, (long[]){1, 2, 3}, 2, 1, 3, next_pe);
    shmem_barrier_all();
    EXPECT_EQUAL(shmem_long_g(longs, me), previous_pe() + 100);
    EXPECT(shmem_longdouble_g((long double *)longs + 4, next_pe) == me + 0.5L);
    long found[3];
    shmem_long_iget(found, longs + 1, 1, 2, 3, next_pe);
    EXPECT(found[0] == 1 && found[1] == 2 && found[2] == 3);
    shmem_barrier_all();
    shmem_int_get((int *)longs, constants, 3, next_pe);
    shmem_long_put(longs, longs, 2, me);
    EXPECT_EQUAL(shmem_int_g((int *)longs + 2, me), 9);
    shmem_free(longs);
}

/* Data and then a flag, with each way to order them, on a context of a team in reverse. */
static void ordering(void)
{
    enum { BYTES = 300000 };
    char *inbox = allocate(DEVICE_HEAP, BYTES), *outbox = allocate(DEVICE_HEAP, BYTES);
    shmem_team_t reversed;
    shmem_ctx_t own;
    EXPECT_EQUAL(shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -1, npes, NULL, 0, &reversed),
                 0);
    EXPECT_EQUAL(shmem_team_create_ctx(reversed, 0, &own), 0);
    for (long round = 1; round <= ROUNDS; round++) {
        shmem_ctx_t ctx = round / 4 % 2 ? own : SHMEM_CTX_DEFAULT;
        int pe = ctx == own ? npes - 1 - next_pe : next_pe;
        char *expected = pattern(BYTES, (unsigned)round);
        copy_now(outbox, expected, BYTES);
        shmem_ctx_putmem_nbi(ctx, inbox, outbox, BYTES, pe);
        if (round % 4 == 0)
            shmem_ctx_fence(ctx);
        else if (round % 4 == 1)
            shmem_ctx_pe_quiet(ctx, &pe, 1);
        else if (ctx == own)
            shmem_ctx_quiet(ctx);
        else
            shmem_quiet();
        shmem_ctx_long_atomic_set(ctx, &flag, round, pe);
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
        EXPECT(holds(inbox, expected, BYTES));
        shmem_ctx_quiet(ctx);
        shmem_barrier_all();
    }
    shmem_team_destroy(reversed);
    shmem_free(inbox);
    shmem_free(outbox);
}

/* The other way round: host data, a fence, and a flag in device memory. */
static void device_flags(void)
{
    long *on_device = (long *)allocate(DEVICE_HEAP, sizeof(long));
    shmem_long_p(on_device, 0, me);
    shmem_barrier_all();
    for (long round = 1; round <= ROUNDS; round++) {
        shmem_long_p(&answer, round, next_pe);
        shmem_fence();
        shmem_long_p(on_device, round, next_pe);
        while (shmem_long_g(on_device, me) != round)
            continue;
        EXPECT_EQUAL(shmem_long_atomic_fetch(&answer, me), round);
        shmem_barrier_all();
    }
    shmem_free(on_device);
}

/* Nothing waits for the target to call the library. */
static void busy_target(void)
{
    static long is_done;
    long *word = (long *)allocate(DEVICE_HEAP, sizeof(long));
    if (me == 0) {
        shmem_long_p(word, 77, next_pe);
        shmem_quiet();
        EXPECT_EQUAL(shmem_long_g(word, next_pe), 77);
        shmem_long_atomic_set(&is_done, 1, next_pe);
    } else if (me == 1) {
        while (!__atomic_load_n(&is_done, __ATOMIC_ACQUIRE))
            continue;
    }
    shmem_free(word);
}

/* Every PE's slots are at PE 0 at once. */
static void all_to_one(void)
{
    enum { BYTES = 600000 };
    char *table = allocate(DEVICE_HEAP, (size_t)npes * BYTES),
         *own = allocate(DEVICE_PRIVATE, BYTES);
    fill(own, pattern(BYTES, (unsigned)me), BYTES);
    shmem_putmem(table + (size_t)me * BYTES, own, BYTES, 0);
    shmem_barrier_all();
    shmem_getmem(own, table + (size_t)next_pe * BYTES, BYTES, 0);
    EXPECT(holds(own, pattern(BYTES, (unsigned)next_pe), BYTES));
    release(DEVICE_PRIVATE, own);
    shmem_free(table);
}

enum { WORKERS = 4 };
static long *cells;

static void round_trip(size_t index, void *unused)
{
    (void)unused;
    for (long value = 1; value <= 10; value++) {
        long own = value * 100 + (long)index;
        shmem_long_put_nbi(cells + index, &own, 1, next_pe);
        shmem_quiet();
        EXPECT_EQUAL(shmem_long_g(cells + index, next_pe), own);
    }
}

/* It has no context of the driver's, and must be left without one. */
static void *work(void *index)
{
    sh_cu_context current;
    round_trip((size_t)(uintptr_t)index, NULL);
    DRIVER(cuCtxGetCurrent(&current));
    EXPECT(!current);
    return NULL;
}

static void threads(void)
{
    pthread_t workers[WORKERS];
    cells = (long *)allocate(DEVICE_HEAP, WORKERS * sizeof(long));
    for (size_t i = 0; i < WORKERS; i++)
        EXPECT_EQUAL(pthread_create(&workers[i], NULL, work, (void *)(uintptr_t)i), 0);
    for (size_t i = 0; i < 4; i++) /* which changes the list of extents under them */
        shmem_free(allocate(DEVICE_HEAP, 20 << 20));
    for (size_t i = 0; i < WORKERS; i++)
        EXPECT_EQUAL(pthread_join(workers[i], NULL), 0);
    shmem_free(cells);
}

static void iterations(void)
{
    cells = (long *)allocate(DEVICE_HEAP, WORKERS * sizeof(long));
    shmemx_forall(WORKERS, round_trip, NULL);
    shmem_free(cells);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(contiguous), SCENARIO(strided),      SCENARIO(typed),
        SCENARIO(ordering),   SCENARIO(device_flags), SCENARIO(busy_target),
        SCENARIO(all_to_one), SCENARIO(threads),      SCENARIO(iterations)};
    return RUN_SCENARIOS(scenarios);
}
