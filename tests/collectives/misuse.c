/* misuse NAME: makes that mistake on 2 PEs. The library must end the job. */
#include "expect.h"

#include <stdbool.h>
#include <string.h>

static long source[1000], dest[1000], work[1000], psync[SHMEM_SYNC_SIZE];
static const char *mistake;

static bool is(const char *name)
{
    return strcmp(mistake, name) == 0;
}

static void misuse_teams(void)
{
    shmem_team_t team;
    if (is("invalid-team"))
        shmem_long_sum_reduce(SHMEM_TEAM_INVALID, dest, source, 1);
    if (is("destroy-world"))
        shmem_team_destroy(SHMEM_TEAM_WORLD);
    if (is("null-config"))
        shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, SHMEM_TEAM_NUM_CONTEXTS, &team);
    if (is("destroyed-team")) {
        shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &team);
        shmem_team_destroy(team);
        shmem_team_sync(team);
    }
}

static void misuse_arguments(void)
{
    long local[1];
    if (is("root"))
        shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, 1, 2);
    if (is("stride"))
        shmem_long_alltoalls(SHMEM_TEAM_WORLD, dest, source, 0, 1, 1);
    if (is("private-dest"))
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, local, source, 1);
    if (is("huge-count"))
        shmem_long_fcollect(SHMEM_TEAM_WORLD, dest, source, SIZE_MAX / 4);
}

static void misuse_active_sets(void)
{
    long local[SHMEM_SYNC_SIZE] = {0};
    if (is("set-too-large"))
        shmem_barrier(0, 1, 2, psync);
    if (is("not-a-member"))
        shmem_barrier(1, 0, 1, psync);
    if (is("private-psync"))
        shmem_barrier(0, 0, 2, local);
    if (is("negative-count"))
        shmem_long_sum_to_all(dest, source, -1, 0, 0, 2, work, psync);
}

static void disagree(int me)
{
    if (is("unlike-counts"))
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, me ? 1 : 1000);
    if (is("unlike-roots"))
        shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, 1, me);
    if (is("unlike-operations"))
        (me ? shmem_long_sum_reduce : shmem_long_max_reduce)(SHMEM_TEAM_WORLD, dest, source, 1);
    if (is("late-psync")) {
        if (me == 0) {
            shmem_long_wait_until_any(psync, SHMEM_SYNC_SIZE, NULL, SHMEM_CMP_NE, SHMEM_SYNC_VALUE);
            memset(psync, 0, sizeof psync);
        }
        shmem_barrier(0, 0, 2, psync);
    }
    if (is("unlike-calls") && me == 0)
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, 1);
}

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 2);
    mistake = argv[1];
    if (is("before-init"))
        shmem_team_sync(SHMEM_TEAM_WORLD);
    shmem_init();
    misuse_teams();
    misuse_arguments();
    misuse_active_sets();
    disagree(shmem_my_pe());
    shmem_barrier_all();
    shmem_finalize();
    return 0;
}
