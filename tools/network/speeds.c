/* Latency and bandwidth from PE 0 to one other node, and the whole job's rate of updates. */
#include "tools/network/network.h"

#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 1 << 20, WORDS = BLOCK / sizeof(long), UPDATES = 1 << 16 };
static const double seconds_each = 0.1;

static long *block;
static int far;

static void put_word(void)
{
    shmem_long_p(block, 1, far);
    shmem_quiet();
}

static void get_word(void)
{
    (void)shmem_long_g(block, far);
}

static void fetch_add(void)
{
    (void)shmem_long_atomic_fetch_add(block, 1, far);
}

static void put_block(void)
{
    shmem_putmem(block, block, BLOCK, far);
    shmem_quiet();
}

static void get_block(void)
{
    shmem_getmem(block, block, BLOCK, far);
}

/* The mean, after a first call that may have to connect and register. */
static double seconds_for(void (*operation)(void))
{
    operation();
    long calls = 0;
    double start = shmemx_wtime(), elapsed;
    do {
        operation();
        calls++;
    } while ((elapsed = shmemx_wtime() - start) < seconds_each);
    return elapsed / (double)calls;
}

static void print_latency(const char *name, void (*operation)(void), const char *remark)
{
    printf("  %-15s %.1f us%s\n", name, seconds_for(operation) * 1e6, remark);
}

static void print_bandwidth(const char *name, void (*operation)(void))
{
    printf("  %-15s %.0f MB/s in blocks of 1 MiB\n", name, BLOCK / seconds_for(operation) / 1e6);
}

static void measure_beside_computing(void)
{
    static long is_done;
    if (shmem_my_pe() == 0) {
        print_latency("get", get_word, " while that PE computes");
        shmem_long_atomic_set(&is_done, 1, far);
        shmem_quiet();
    }
    while (shmem_my_pe() == far && !__atomic_load_n(&is_done, __ATOMIC_RELAXED)) {
    }
}

/* Returns the seconds until all PEs have finished. */
static double update_at_random(int target, int rounds)
{
    unsigned short random[3] = {(unsigned short)shmem_my_pe()};
    shmem_barrier_all();
    double start = shmemx_wtime();
    for (long i = 0; i < (long)rounds * UPDATES; i++)
        shmem_long_atomic_add(&block[(size_t)nrand48(random) % WORDS], 1, target);
    shmem_barrier_all();
    return shmemx_wtime() - start;
}

static void measure_updates(int target)
{
    enum { MOST_ROUNDS = 100 };
    static int own_rounds, rounds;
    double fitting = seconds_each / update_at_random(target, 1);
    own_rounds = fitting < MOST_ROUNDS ? 1 + (int)fitting : MOST_ROUNDS;
    shmem_int_min_reduce(SHMEM_TEAM_WORLD, &rounds, &own_rounds, 1);
    double rate = (double)rounds * UPDATES / update_at_random(target, rounds) / 1e6;
    if (shmem_my_pe() == 0)
        printf("\nAll PEs at once\n  %-15s %.1f million a second in all, %.2f million a PE\n",
               "atomic adds", rate * shmem_n_pes(), rate);
}

void sh_network_measure(struct sh_pairing pairing)
{
    far = pairing.far_from_first;
    block = sh_network_allocate(BLOCK);
    if (shmem_my_pe() == 0) {
        printf("\nFrom PE 0 to PE %d\n", far);
        print_latency("put and quiet", put_word, "");
        print_latency("fetch-add", fetch_add, "");
        print_latency("get", get_word, "");
    }
    shmem_barrier_all();
    measure_beside_computing();
    if (shmem_my_pe() == 0) {
        print_bandwidth("puts", put_block);
        print_bandwidth("gets", get_block);
    }
    measure_updates(pairing.target);
    shmem_free(block);
}
