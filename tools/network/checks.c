/* Every PE tries each kind of operation on its target, at sizes for each path. */
#include "tools/network/network.h"

#include <shmem.h>
#include <stdio.h>

enum { LARGEST = 1 << 16, ROUNDS = 3, INCREMENTS = 200 };

static const size_t sizes[] = {1, 2, 100, 1500, 2500, 10000, LARGEST};
enum { SIZE_COUNT = sizeof sizes / sizeof *sizes, STEPS = ROUNDS * SIZE_COUNT };

static struct sh_pairing pairing;
static long *sent, *received;

static long word_of(int pe, long stamp, size_t index)
{
    return (long)pe << 40 ^ stamp << 20 ^ (long)index;
}

static size_t fill_for(long stamp)
{
    size_t count = sizes[stamp % SIZE_COUNT];
    for (size_t i = 0; i < count; i++)
        sent[i] = word_of(shmem_my_pe(), stamp, i);
    return count;
}

/* From the end, which arrives last. */
static bool came_from(int pe, long stamp)
{
    for (size_t i = sizes[stamp % SIZE_COUNT]; i-- > 0;)
        if (received[i] != word_of(pe, stamp, i))
            return false;
    return true;
}

/* Each of these is one step, and returns the PE whose part in it went wrong, or -1. */

static int put(long stamp)
{
    shmem_long_put(received, sent, fill_for(stamp), pairing.target);
    shmem_barrier_all();
    return came_from(pairing.source, stamp) ? -1 : pairing.source;
}

static int get(long stamp)
{
    size_t count = fill_for(stamp);
    shmem_barrier_all();
    shmem_long_get(received, sent, count, pairing.target);
    return came_from(pairing.target, stamp) ? -1 : pairing.target;
}

/* The owner adds meanwhile. */
static int atomics(long stamp)
{
    static long counter, swapped;
    counter = 0;
    swapped = stamp;
    shmem_barrier_all();
    for (int i = 0; i < INCREMENTS; i++) {
        shmem_long_atomic_add(&counter, 2, pairing.target);
        shmem_long_atomic_inc(&counter, shmem_my_pe());
    }
    bool fetches =
        shmem_long_atomic_compare_swap(&swapped, stamp, -stamp, pairing.target) == stamp &&
        shmem_long_atomic_fetch_add(&swapped, 1, pairing.target) == -stamp;
    shmem_barrier_all();
    if (!fetches)
        return pairing.target;
    return counter == 3L * INCREMENTS ? -1 : pairing.source;
}

/* The flag follows its data behind a fence, behind a quiet, or as a signal. */
static int ordering(long stamp)
{
    static uint64_t flag;
    size_t count = fill_for(stamp);
    if (stamp % ROUNDS == 0) {
        shmem_long_put_signal(received, sent, count, &flag, (uint64_t)stamp, SHMEM_SIGNAL_SET,
                              pairing.target);
    } else {
        shmem_long_put_nbi(received, sent, count, pairing.target);
        if (stamp % ROUNDS == 1)
            shmem_fence();
        else
            shmem_quiet();
        shmem_uint64_atomic_set(&flag, (uint64_t)stamp, pairing.target);
    }
    shmem_uint64_wait_until(&flag, SHMEM_CMP_EQ, (uint64_t)stamp);
    return came_from(pairing.source, stamp) ? -1 : pairing.source;
}

static bool passes(const char *name, int (*step)(long stamp))
{
    static long stamp;
    static int fails, failing_pes;
    fails = false;
    for (int i = 0; i < STEPS; i++) {
        int partner = step(++stamp);
        if (partner >= 0 && !fails)
            fprintf(stderr, "oshinfo: PE %d: %s with PE %d gave a wrong result\n", shmem_my_pe(),
                    name, partner);
        fails |= partner >= 0;
        shmem_barrier_all();
    }
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &failing_pes, &fails, 1);
    if (shmem_my_pe() == 0 && failing_pes)
        printf("  %-15s WRONG on %d of %d PEs\n", name, failing_pes, shmem_n_pes());
    else if (shmem_my_pe() == 0)
        printf("  %-15s right\n", name);
    fflush(stdout);
    return !failing_pes;
}

bool sh_network_check(struct sh_pairing partners)
{
    pairing = partners;
    sent = sh_network_allocate(sizeof(long[2][LARGEST]));
    received = sent + LARGEST;
    if (shmem_my_pe() == 0)
        puts("\nBetween nodes");
    bool works = passes("puts", put);
    works &= passes("gets", get);
    works &= passes("atomics", atomics);
    works &= passes("ordering", ordering);
    shmem_free(sent);
    return works;
}
