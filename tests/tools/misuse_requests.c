/* Mistakes with non-blocking collectives, on 3 PEs. */
#include "scenario.h"

#include <shmemx.h>

#define WORLD SHMEM_TEAM_WORLD

static long source[8], dest[8], flag;
static shmemx_req_h request;

static void nb_count(void)
{
    size_t count = faulty && me == 2 ? 0 : 8;
    shmemx_long_sum_reduce_nb(WORLD, dest, source, count, &request); /* @nb_count */
    shmemx_req_wait(&request);
}

static void nb_root(void)
{
    shmemx_long_broadcast_nb(WORLD, dest, source, 8, faulty && me == 1, &request); /* @nb_root */
    shmemx_req_wait(&request);
}

static void nb_operation(void)
{
    __auto_type start = faulty && me ? shmemx_long_max_reduce_nb : shmemx_long_sum_reduce_nb;
    start(WORLD, dest, source, 8, &request); /* @nb_operation */
    shmemx_req_wait(&request);
}

static void nb_or_blocking(void)
{
    if (faulty && me > 0) {
        shmem_team_sync(WORLD);
        return;
    }
    shmemx_team_sync_nb(WORLD, &request); /* @nb_or_blocking */
    shmemx_req_wait(&request);
}

static void nb_order(void)
{
    bool starts_first = !faulty || me == 0;
    if (starts_first)
        shmemx_team_sync_nb(WORLD, &request);
    shmem_team_sync(WORLD); /* @nb_order */
    if (!starts_first)
        shmemx_team_sync_nb(WORLD, &request);
    shmemx_req_wait(&request);
}

static void nb_overrun(void)
{
    long *block = shmem_malloc((faulty ? 5 : 6) * sizeof *block);
    shmemx_long_alltoall_nb(WORLD, block, source, 2, &request); /* @nb_overrun */
    shmemx_req_wait(&request);
}

static void nb_source_changed(void)
{
    shmemx_long_sum_reduce_nb(WORLD, dest, source, 8, &request); /* @nb_source_changed */
    if (faulty)
        source[7]++;
    while (shmemx_req_test(&request) > 0)
        continue;
    source[7]++;
}

static void nb_shared_dest(void)
{
    shmemx_req_h second;
    shmemx_long_sum_reduce_nb(WORLD, dest, source, faulty ? 5 : 4, &request); /* @nb_first */
    shmemx_long_max_reduce_nb(WORLD, dest + 4, source, 4, &second);           /* @nb_shared_dest */
    shmemx_req_wait(&second);
    shmemx_req_wait(&request);
}

static void nb_freed(void)
{
    long *block = shmem_calloc(8, sizeof *block);
    shmemx_long_sum_reduce_nb(WORLD, dest, block, 8, &request);
    if (!faulty)
        shmemx_req_wait(&request);
    shmem_free(block); /* @nb_freed */
}

/* The checker must not make a start wait either. */
static void nb_absent(void)
{
    shmem_team_t team;
    shmem_team_split_strided(WORLD, 0, 1, npes, NULL, 0, &team);
    if (me == 2)
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    shmemx_team_sync_nb(team, &request); /* @nb_absent */
    if (me == 0 && !faulty) {
        shmem_long_atomic_set(&flag, 1, 2);
        shmem_quiet();
    }
    if (!faulty)
        shmem_team_destroy(team);
    shmemx_req_wait(&request); /* @nb_absent_wait */
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(nb_count),
                                                SCENARIO(nb_root),
                                                SCENARIO(nb_operation),
                                                SCENARIO(nb_or_blocking),
                                                SCENARIO(nb_order),
                                                SCENARIO(nb_overrun),
                                                SCENARIO(nb_source_changed),
                                                SCENARIO(nb_shared_dest),
                                                SCENARIO(nb_freed),
                                                SCENARIO(nb_absent),
                                                {0}};
    return run_scenario(argc, argv, scenarios);
}
