/* Ten million operations before one quiet. Queued without limit, they would take 160 MB or more. */
#include "scenario.h"

#include <sys/resource.h>

enum { OPERATIONS = 10000000, WORDS = 1000, ALLOWANCE_KIB = 48 << 10 };

static long words[2 * WORDS], local[WORDS];

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void in_bounded_memory(void (*flood)(void))
{
    long before = peak_kib();
    flood();
    shmem_barrier_all();
    EXPECT(peak_kib() - before < ALLOWANCE_KIB);
}

static void flood_with_puts(void)
{
    for (long i = 0; me == 0 && i < OPERATIONS; i++)
        shmem_long_p(&words[i % WORDS], i % WORDS, 1);
    fill(local, WORDS, 5);
    for (long i = 0; me == 0 && i < OPERATIONS / WORDS; i++)
        shmem_long_iput(words + WORDS, local, 2, 2, WORDS / 2, 1);
}

static void put(void)
{
    in_bounded_memory(flood_with_puts);
    if (me == 1) {
        expect_filled(words, WORDS, 0);
        EXPECT_EQUAL(words[2 * WORDS - 2], 5 + WORDS - 2);
    }
}

/* In both directions, so that each side has to answer while it is held back itself. */
static void flood_with_gets(void)
{
    for (long i = 0; i < OPERATIONS / npes; i++)
        shmem_long_get_nbi(&local[i % WORDS], &words[i % WORDS], 1, next_pe);
}

static void get(void)
{
    fill(words, WORDS, me);
    shmem_barrier_all();
    in_bounded_memory(flood_with_gets);
    expect_filled(local, WORDS, next_pe);
}

/* Each request is tiny and its reply large, and the target would have to hold 256 MiB of them. */
enum { PIECE = 8 << 10, PIECES = 32 << 10 };
static char piece[PIECE], fetched[PIECE];

static void flood_with_large_gets(void)
{
    for (long i = 0; me != 0 && i < PIECES / (npes - 1); i++)
        shmem_getmem_nbi(fetched, piece, PIECE, 0);
}

static void large_gets(void)
{
    piece[PIECE - 1] = 7;
    shmem_barrier_all();
    in_bounded_memory(flood_with_large_gets);
    EXPECT_EQUAL(fetched[PIECE - 1], me ? 7 : 0);
}

static long total;

static void flood_pe_0(void)
{
    for (long i = 0; me != 0 && i < OPERATIONS / (npes - 1); i++)
        shmem_long_atomic_inc(&total, 0);
}

static void all_at_one(void)
{
    in_bounded_memory(flood_pe_0);
    EXPECT_EQUAL(total, me == 0 ? OPERATIONS / (npes - 1) * (npes - 1) : 0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"put", put}, {"get", get}, {"large-gets", large_gets}, {"all-at-one", all_at_one}};
    (void)argc;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
