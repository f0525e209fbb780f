/* Mistakes in collectives. Where the PEs must disagree, the last one is the odd one out. */
#include "scenario.h"

static long dest[64], source[64], psync[2][SHMEM_SYNC_SIZE];

static bool odd(void)
{
    return faulty && me == npes - 1;
}

static void allocation_size(void)
{
    shmem_free(shmem_malloc(odd() ? 200 : 100)); /* @allocation_size */
}

static void freed_block(void)
{
    void *first = shmem_malloc(8), *second = shmem_malloc(8);
    shmem_free(odd() ? second : first); /* @freed_block */
}

static void other_collective(void)
{
    if (odd())
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, 1); /* @other_collective */
    else
        shmem_barrier_all(); /* @other_collective_barrier */
}

static void skipped_barrier(void)
{
    if (!odd())
        shmem_barrier_all(); /* @skipped_barrier */
}

static void root(void)
{
    shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, 4, odd() ? 1 : 0); /* @root */
}

static void count(void)
{
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, odd() ? 5 : 4); /* @count */
}

static void type(void)
{
    if (odd())
        shmem_double_max_reduce(SHMEM_TEAM_WORLD, (double *)dest, (double *)source, 4); /* @type */
    else
        shmem_long_max_reduce(SHMEM_TEAM_WORLD, dest, source, 4);
}

static void strides(void)
{
    shmem_long_alltoalls(SHMEM_TEAM_WORLD, dest, source, odd() ? 3 : 2, 1, 1); /* @strides */
}

static void other_team(void)
{
    shmem_team_t team;
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team) == 0);
    shmem_team_sync(odd() ? SHMEM_TEAM_WORLD : team); /* @other_team */
}

static void other_psync(void)
{
    shmem_barrier(0, 0, npes, psync[odd()]); /* @other_psync */
}

static void overlap(void)
{
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, source + (faulty ? 1 : 0), source, 4); /* @overlap */
}

static void fcollect_overrun(void)
{
    long *block = shmem_malloc((size_t)(faulty ? 1 : npes) * sizeof *block);
    shmem_long_fcollect(SHMEM_TEAM_WORLD, block, source, 1); /* @fcollect_overrun */
}

/* PE n gives n + 1 elements, so no PE knows the total. */
static void collect_overrun(void)
{
    long *block = shmem_malloc((size_t)(npes * (npes + 1) / 2 - faulty) * sizeof *block);
    shmem_long_collect(SHMEM_TEAM_WORLD, block, source, (size_t)me + 1); /* @collect_overrun */
}

static void dirty_psync(void)
{
    long *sync = shmem_malloc(SHMEM_BARRIER_SYNC_SIZE * sizeof *sync);
    for (int i = 0; i < SHMEM_BARRIER_SYNC_SIZE; i++)
        sync[i] = odd() && i == 5 ? 77 : SHMEM_SYNC_VALUE;
    shmem_barrier_all();
    for (int i = 0; i < 50; i++)
        shmem_barrier(0, 0, npes, sync); /* @dirty_psync */
}

static void funneled(void)
{
    int provided;
    EXPECT(shmem_init_thread(SHMEM_THREAD_FUNNELED, &provided) == 0);
    shmem_barrier(0, 0, npes, psync[odd()]); /* @funneled */
    shmem_finalize();
}

static void lone_destroy(void)
{
    shmem_team_t team;
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team) == 0);
    if (!faulty || odd())
        shmem_team_destroy(team); /* @lone_destroy */
    shmem_barrier_all();
}

/* The first PE's source is where the last one's part goes. */
static void collect_overlap(void)
{
    const long *from = me == 0 ? dest + npes - faulty : source;
    shmem_long_collect(SHMEM_TEAM_WORLD, dest, from, 1); /* @collect_overlap */
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(allocation_size),
                                                SCENARIO(freed_block),
                                                SCENARIO(other_collective),
                                                SCENARIO(skipped_barrier),
                                                SCENARIO(root),
                                                SCENARIO(count),
                                                SCENARIO(type),
                                                SCENARIO(strides),
                                                SCENARIO(other_team),
                                                SCENARIO(other_psync),
                                                SCENARIO(overlap),
                                                SCENARIO(fcollect_overrun),
                                                SCENARIO(collect_overrun),
                                                SCENARIO(dirty_psync),
                                                SCENARIO(funneled),
                                                SCENARIO(lone_destroy),
                                                SCENARIO(collect_overlap),
                                                {0}};
    return run_scenario(argc, argv, scenarios);
}
