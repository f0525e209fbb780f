/* Arguments that mean nothing in the call at hand may be anything, and differ between PEs. */
#include "suite.h"

enum { NO_PE = 1 << 20, NO_COMPARISON = 99 };
static long source[2] = {5, 6}, dest[2], psync[SHMEM_SYNC_SIZE];

static void transfers(void)
{
    shmem_putmem(NULL, NULL, 0, NO_PE);
    shmem_long_get_nbi(NULL, NULL, 0, -1);
    shmem_long_iput(NULL, NULL, 0, -1, 0, NO_PE);
    shmem_long_ibget(NULL, NULL, 0, 0, 0, 3, NO_PE);
    shmem_pe_quiet(NULL, 0);
    shmem_long_iget(dest, source, 0, -1, 1, right);
    EXPECT_EQUAL(dest[0], 5);
}

static void waits(void)
{
    const int excluded[] = {1, 1};
    shmem_long_wait_until_all(NULL, 0, NULL, NO_COMPARISON, 0);
    EXPECT_EQUAL(shmem_long_test_all(NULL, 0, NULL, NO_COMPARISON, 0), 1);
    EXPECT(shmem_long_wait_until_any(dest, 2, excluded, NO_COMPARISON, 0) == SIZE_MAX);
    EXPECT_EQUAL(shmem_long_test_some_vector(NULL, 0, NULL, NULL, NO_COMPARISON, NULL), 0);
}

static void empty_collectives(void)
{
    EXPECT_EQUAL(shmem_long_broadcast(SHMEM_TEAM_WORLD, NULL, NULL, 0, NO_PE + me), 0);
    EXPECT_EQUAL(shmem_long_alltoalls(SHMEM_TEAM_WORLD, NULL, NULL, -me, 0, 0), 0);
    shmem_broadcast64(NULL, NULL, 0, -1, 0, 0, npes, psync);
    shmem_barrier_all();
}

static void groups_of_one(void)
{
    shmem_team_t team;
    EXPECT_EQUAL(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, -me, 1, NULL, 0, &team), 0);
    EXPECT_EQUAL(shmem_team_n_pes(team), me == 0 ? 1 : -1);
    shmem_team_destroy(team);

    shmem_barrier(me, -1, 1, psync);
    shmem_barrier(me, 99, 1, NULL);
    shmem_long_sum_to_all(dest, source, 2, me, -1, 1, NULL, NULL);
    EXPECT_EQUAL(dest[1], 6);
    shmem_alltoalls64(dest, &source[1], 0, -1, 1, me, 0, 1, NULL);
    EXPECT_EQUAL(dest[0], 6);
    shmem_broadcast64(dest, source, 1, 0, me, 0, 1, NULL);
    EXPECT_EQUAL(dest[0], 6);
}

static void unknown_bits(void)
{
    const long unknown = 1L << 20;
    shmem_ctx_t ctx;
    long *block = shmem_malloc_with_hints(sizeof *block, unknown);
    EXPECT_EQUAL(shmem_ctx_create(unknown | SHMEM_CTX_PRIVATE, &ctx), 0);
    shmem_ctx_session_start(ctx, unknown, NULL, unknown);
    shmem_ctx_long_p(ctx, block, me, right);
    shmem_ctx_session_stop(ctx);
    shmem_ctx_destroy(ctx);
    shmem_barrier_all();
    EXPECT_EQUAL(*block, left);
    shmem_free(block);
}

int main(void)
{
    shmem_init();
    find_neighbours();
    transfers();
    waits();
    empty_collectives();
    groups_of_one();
    unknown_bits();
    shmem_finalize();
    return 0;
}
