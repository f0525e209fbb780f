/* Fence, quiet, signals and atomics, at sizes on both sides of every change of path. */
#include "scenario.h"

#include <pthread.h>

enum { LARGEST = 1 << 19, ROUNDS = 3, THREADS = 4 };

static const size_t sizes[] = {0, 1, 2, 100, 127, 128, 600, 2047, 2048, 9000, 40000, LARGEST};
static long global_words[LARGEST], source[LARGEST];

/* A word of the large put is written before it, and another after it, each behind a fence. */
static void fence(void)
{
    static long flag;
    long *words = shmem_malloc(sizeof source), stamp = 0;
    for (size_t step = 0; step < ROUNDS * LENGTH(sizes); step++) {
        size_t count = sizes[step % LENGTH(sizes)];
        fill(source, count, ++stamp);
        for (size_t i = 0; i < count; i += count / 4 + 1)
            shmem_long_p(&words[i], -1, next_pe);
        shmem_fence();
        shmem_long_put_nbi(words, source, count, next_pe);
        shmem_fence();
        shmem_long_p(&words[count ? count - 1 : 0], -stamp, next_pe);
        shmem_fence();
        shmem_long_atomic_set(&flag, stamp, next_pe);
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, stamp);
        expect_filled(words, count ? count - 1 : 0, stamp);
        shmem_barrier_all();
        EXPECT_EQUAL(words[count ? count - 1 : 0], -stamp);
        shmem_barrier_all();
    }
    shmem_free(words);
}

/* Each PE puts to the next, quiets, and has the previous one read the result there. */
static void quiet(void)
{
    static long flag, fetched[LARGEST];
    for (long stamp = 1; stamp <= ROUNDS * (long)LENGTH(sizes); stamp++) {
        size_t count = sizes[(size_t)stamp % LENGTH(sizes)];
        fill(source, count, stamp);
        shmem_long_put_nbi(global_words, source, count, next_pe);
        if (stamp % 2)
            shmem_quiet();
        else
            shmem_pe_quiet(&next_pe, 1);
        shmem_long_atomic_set(&flag, stamp, previous_pe);
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, stamp);
        shmem_long_get_nbi(fetched, global_words, count, (me + 2) % npes);
        shmem_quiet();
        expect_filled(fetched, count, stamp);
        shmem_barrier_all();
    }
}

static void signal_each_size(long *words, uint64_t *signal)
{
    for (uint64_t stamp = 1; stamp <= 2 * LENGTH(sizes); stamp++) {
        size_t count = sizes[stamp / 2 % LENGTH(sizes)];
        fill(source, count, (long)stamp);
        if (stamp % 2)
            shmem_long_put_signal(words, source, count, signal, stamp, SHMEM_SIGNAL_SET, next_pe);
        else
            shmem_long_put_signal_nbi(words, source, count, signal, 1, SHMEM_SIGNAL_ADD, next_pe);
        shmem_signal_wait_until(signal, SHMEM_CMP_EQ, stamp);
        expect_filled(words, count, (long)stamp);
        shmem_barrier_all();
    }
}

static void signals(void)
{
    static uint64_t global_signal;
    long *heap_words = shmem_malloc(sizeof source);
    uint64_t *heap_signal = shmem_calloc(1, sizeof *heap_signal);
    signal_each_size(heap_words, &global_signal);
    signal_each_size(global_words, heap_signal);
    shmem_free(heap_signal);
    shmem_free(heap_words);
}

/* All unlike, so that neither a lost update nor a repeated one cancels out. */
static unsigned mask_of(int pe, int step)
{
    return (unsigned)(pe * 1000 + step + 1) * 0x9e3779b1U;
}

/* The owner, its neighbours and remote PEs all work on the same words of PE 0. */
static void atomics(void)
{
    enum { STEPS = 100 };
    static long counter, drawn[STEPS], tickets[STEPS * 64], swapped, kept;
    static int narrow;
    static unsigned bits;
    EXPECT(npes <= 64);
    long held = me + 1;
    for (int step = 0; step < STEPS; step++) {
        shmem_long_atomic_fetch_inc_nbi(&drawn[step], &counter, 0);
        shmem_int_atomic_add(&narrow, 2, 0);
        for (int seen = 0, old = -1; seen != old && step % 10 == 0;) {
            old = seen;
            seen = shmem_int_atomic_compare_swap(&narrow, old, old + 1, 0);
        }
        shmem_uint_atomic_xor(&bits, mask_of(me, step), 0);
        held = shmem_long_atomic_swap(&swapped, held, 0);
    }
    shmem_quiet();
    for (int step = 0; step < STEPS; step++)
        shmem_long_atomic_inc(&tickets[drawn[step]], 0);
    shmem_long_atomic_add(&kept, held, 0);
    shmem_barrier_all();
    if (me != 0)
        return;
    for (int ticket = 0; ticket < STEPS * npes; ticket++)
        EXPECT_EQUAL(tickets[ticket], 1);
    EXPECT_EQUAL(narrow, npes * (2 * STEPS + STEPS / 10));
    unsigned all_masks = 0;
    for (int i = 0; i < STEPS * npes; i++)
        all_masks ^= mask_of(i / STEPS, i % STEPS);
    EXPECT(all_masks != 0);
    EXPECT_EQUAL(bits, all_masks);
    EXPECT_EQUAL(kept + swapped, npes * (npes + 1) / 2);
}

/* Blocks from a word to more than a message, so that they are packed, split or sent by RDMA. */
static void strides(void)
{
    for (size_t block = 1; block <= 50000; block *= 6) {
        size_t blocks = LARGEST / 4 / block, stride = 2 * block + 1;
        fill(source, block * blocks, (long)block);
        shmem_long_ibput(global_words, source, (ptrdiff_t)stride, (ptrdiff_t)block, block, blocks,
                         next_pe);
        memset(source, 0, block * blocks * sizeof *source);
        shmem_barrier_all();
        for (size_t i = 0; i < blocks; i++)
            expect_filled(global_words + i * stride, block, (long)(block + i * block));
        shmem_long_ibget(source, global_words, (ptrdiff_t)block, (ptrdiff_t)stride, block, blocks,
                         next_pe);
        expect_filled(source, block * blocks, (long)block);
        shmem_barrier_all();
    }
}

/* Each block outgrows the heap, so it starts in one extent and ends in a new one. */
static void growth(void)
{
    enum { PIECE = 1 << 16 };
    for (size_t count = 1 << 20; count <= 1 << 23; count *= 8) {
        long *words = shmem_malloc(count * sizeof *words);
        EXPECT(words);
        /* Extents end on multiples of 2 MiB, and each piece straddles one. */
        size_t step = (2 << 20) / sizeof *words;
        size_t first = step - (uintptr_t)(words + PIECE / 2) / sizeof *words % step;
        for (size_t at = first; at + PIECE <= count; at += step) {
            fill(words + at, PIECE, me);
            shmem_barrier_all();
            shmem_long_get(source, words + at, PIECE, next_pe);
            expect_filled(source, PIECE, next_pe);
            shmem_barrier_all();
            if (me == 0)
                shmem_long_put(words + at, words + at, PIECE, 1);
            shmem_barrier_all();
            expect_filled(words + at, PIECE, me == 1 ? 0 : me);
        }
        shmem_free(words);
    }
}

/* Local buffers that are not symmetric have to be registered transfer by transfer. */
static void stack(void)
{
    enum { COUNT = 20000 };
    long buffer[COUNT];
    fill(buffer, COUNT, me);
    shmem_long_put(global_words, buffer, COUNT, next_pe);
    memset(buffer, 0, sizeof buffer);
    shmem_barrier_all();
    shmem_long_get(buffer, global_words, COUNT, next_pe);
    expect_filled(buffer, COUNT, me);
}

/* A blocking put's source is free on return, though the transport may send from it in place. */
static void reuse(void)
{
    static uint64_t signal;
    for (long stamp = 1; stamp <= 2 * (long)LENGTH(sizes); stamp++) {
        size_t count = sizes[(size_t)stamp / 2 % LENGTH(sizes)];
        fill(source, count, stamp);
        if (stamp % 2)
            shmem_long_put(global_words, source, count, next_pe);
        else
            shmem_long_put_signal(global_words, source, count, &signal, 1, SHMEM_SIGNAL_ADD,
                                  next_pe);
        for (size_t i = count; i-- > 0;) /* from the end, which leaves last */
            source[i] = 0;
        shmem_barrier_all();
        expect_filled(global_words, count, stamp);
        shmem_barrier_all();
    }
}

static long thread_counters[THREADS];

/* Thread 0 uses the default context; the others come and go with private ones. */
static void *communicate(void *argument)
{
    enum { SHARE = 40000 };
    long index = (long *)argument - thread_counters, *words = global_words + index * SHARE;
    for (long round = 0; round < ROUNDS; round++) {
        shmem_ctx_t context = SHMEM_CTX_DEFAULT;
        if (index)
            EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
        fill(source + index * SHARE, SHARE, round);
        shmem_ctx_long_put_nbi(context, words, source + index * SHARE, SHARE, next_pe);
        for (int i = 0; i < 1000; i++)
            shmem_ctx_long_atomic_inc(context, argument, next_pe);
        shmem_ctx_quiet(context);
        EXPECT_EQUAL(shmem_ctx_long_g(context, &words[SHARE - 1], next_pe), round + SHARE - 1);
        EXPECT_EQUAL(shmem_long_atomic_fetch(argument, next_pe), 1000 * (round + 1));
        shmem_quiet();
        if (index)
            shmem_ctx_destroy(context);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t others[THREADS];
    for (int i = 1; i < THREADS; i++)
        EXPECT_EQUAL(pthread_create(&others[i], NULL, communicate, &thread_counters[i]), 0);
    communicate(&thread_counters[0]);
    for (int i = 1; i < THREADS; i++)
        pthread_join(others[i], NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"fence", fence},     {"quiet", quiet},     {"signals", signals},
        {"atomics", atomics}, {"strides", strides}, {"growth", growth},
        {"stack", stack},     {"threads", threads}, {"reuse", reuse},
    };
    (void)argc;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
