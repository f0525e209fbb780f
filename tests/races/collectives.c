/* Races around collectives and teams. */
#include "pairs.h"

#define WORLD SHMEM_TEAM_WORLD

static long psync[SHMEM_SYNC_SIZE];

static void reduce_after_atomic(void)
{
    if (me == 0)
        shmem_long_atomic_inc(data, 1); /* @reduce_after_atomic */
    barrier_unless_faulty();
    shmem_long_sum_reduce(WORLD, other, data, 1); /* @reduce_after_atomic */
}

static void put_after_reduce(void)
{
    shmem_long_sum_reduce(WORLD, other, data, 4); /* @put_after_reduce */
    barrier_unless_faulty();
    if (me == 0)
        shmem_long_p(data + 3, 1, 1); /* @put_after_reduce */
}

static void get_after_broadcast(void)
{
    shmem_long_broadcast(WORLD, data, other, 4, 0); /* @get_after_broadcast */
    barrier_unless_faulty();
    if (me == 1)
        keep(shmem_long_g(data, 2)); /* @get_after_broadcast */
}

static void broadcast_again(void)
{
    for (int round = 0; round < 2; round++) {
        shmem_long_broadcast(WORLD, data, other, 4, 0); /* @broadcast_again */
        if (me == 1)
            keep(shmem_long_g(data, me)); /* @broadcast_again */
        if (!faulty)
            shmem_team_sync(WORLD);
    }
}

static void broadcast_for_barrier(void)
{
    if (me == 1)
        shmem_long_p(&flag, 1, 0); /* @broadcast_for_barrier */
    shmem_quiet();
    shmem_long_broadcast(WORLD, data, other, 1, faulty ? 0 : 1);
    if (me == 2)
        keep(shmem_long_g(&flag, 0)); /* @broadcast_for_barrier */
}

static void reduce_completes_nothing(void)
{
    if (me == 1)
        shmem_long_p(&flag, 1, 0); /* @reduce_completes_nothing */
    if (!faulty)
        shmem_quiet();
    shmem_long_max_reduce(WORLD, data, other, 1);
    if (me == 2)
        keep(shmem_long_g(&flag, 0)); /* @reduce_completes_nothing */
}

static void transposed_back(void)
{
    shmem_long_alltoall(WORLD, data, other, 2); /* @transposed_back */
    if (!faulty)
        shmem_sync_all();
    shmem_long_alltoall(WORLD, other, data, 2); /* @transposed_back */
}

static void strided_exchange(void)
{
    if (me == 0)
        shmem_long_p(data + (faulty ? 4 : 5), 1, 1);   /* @strided_exchange */
    shmem_long_alltoalls(WORLD, data, other, 2, 1, 1); /* @strided_exchange */
}

static void end_of_collect(void)
{
    shmem_long_collect(WORLD, data, other, (size_t)me + 1); /* @end_of_collect */
    if (me == 0)
        shmem_long_p(data + (faulty ? 5 : 6), 1, 1); /* @end_of_collect */
}

static void fcollect_not_ready(void)
{
    if (me == 2)
        shmem_long_get(data, &flag, 1, 1); /* @fcollect_not_ready */
    barrier_unless_faulty();
    shmem_long_fcollect(WORLD, data, other, 1); /* @fcollect_not_ready */
}

static void get_after_scan(void)
{
    shmem_long_sum_inscan(WORLD, data, other, 2); /* @get_after_scan */
    barrier_unless_faulty();
    if (me == 2)
        keep(shmem_long_g(data + 1, 1)); /* @get_after_scan */
}

static void outside_team(void)
{
    shmem_team_t team;
    EXPECT_EQUAL(shmem_team_split_strided(WORLD, 0, faulty ? 1 : 2, 2, NULL, 0, &team), 0);
    if (me == 0)
        shmem_long_p(data, 1, 1); /* @outside_team */
    shmem_quiet();
    if (team != SHMEM_TEAM_INVALID)
        shmem_team_sync(team);
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* @outside_team */
    shmem_team_destroy(team);
}

static void numbered_by_team(void)
{
    shmem_team_t team;
    shmem_ctx_t context;
    EXPECT_EQUAL(shmem_team_split_strided(WORLD, 2, -1, 3, NULL, 0, &team), 0);
    EXPECT_EQUAL(shmem_team_create_ctx(team, 0, &context), 0);
    if (me == 0)
        shmem_ctx_long_p(context, data, 1, faulty ? 0 : 2); /* @numbered_by_team */
    if (me == 1)
        shmem_long_p(data, 1, 2); /* @numbered_by_team */
    shmem_ctx_destroy(context);
    shmem_team_destroy(team);
}

static void outside_active_set(void)
{
    if (me == 0)
        shmem_long_p(data, 1, 1); /* @outside_active_set */
    if (me != (faulty ? 2 : 1))
        shmem_barrier(0, !faulty, 2, psync);
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* @outside_active_set */
}

static void empty_allocation(void)
{
    if (me == 0)
        shmem_long_p(data, 1, 1); /* @empty_allocation */
    void *block = shmem_malloc(faulty ? 0 : 8);
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* @empty_allocation */
    shmem_free(block);
}

static void request_under_way(void)
{
    shmemx_req_h request;
    shmemx_long_sum_reduce_nb(WORLD, data, other, 2, &request); /* @request_under_way */
    if (!faulty)
        shmemx_req_wait(&request);
    shmem_long_put(&flag, data, 1, me); /* @request_under_way */
    if (faulty)
        shmemx_req_wait(&request);
}

static void sync_under_way(void)
{
    shmemx_req_h request;
    if (me == 0)
        shmem_long_p(data, 1, 1); /* @sync_under_way */
    shmem_quiet();
    shmemx_team_sync_nb(WORLD, &request);
    while (!faulty && shmemx_req_test(&request) != 0) {
    }
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* @sync_under_way */
    if (faulty)
        shmemx_req_wait(&request);
}

static void after_parcels(void)
{
    size_t sent[] = {8, 8, 8}, received[3];
    shmemx_alltoallvmem(WORLD, data, sizeof data, received, other, sent); /* @after_parcels */
    if (me == 0)
        shmem_long_p(data + (faulty ? 2 : 3), 1, 1); /* @after_parcels */
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(reduce_after_atomic),
                                                SCENARIO(put_after_reduce),
                                                SCENARIO(get_after_broadcast),
                                                SCENARIO(broadcast_again),
                                                SCENARIO(broadcast_for_barrier),
                                                SCENARIO(reduce_completes_nothing),
                                                SCENARIO(transposed_back),
                                                SCENARIO(strided_exchange),
                                                SCENARIO(end_of_collect),
                                                SCENARIO(fcollect_not_ready),
                                                SCENARIO(get_after_scan),
                                                SCENARIO(outside_team),
                                                SCENARIO(numbered_by_team),
                                                SCENARIO(outside_active_set),
                                                SCENARIO(empty_allocation),
                                                SCENARIO(request_under_way),
                                                SCENARIO(sync_under_way),
                                                SCENARIO(after_parcels),
                                                {NULL, NULL}};
    return run_scenario(argc, argv, scenarios);
}
