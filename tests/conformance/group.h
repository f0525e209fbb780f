/* The PEs that take part in a collective. The job is cut into groups of a bounded size, so that
 * buffers of a fixed size serve any number of PEs. */
#ifndef CONFORMANCE_GROUP_H
#define CONFORMANCE_GROUP_H

#include "suite.h"

enum { MAX_MEMBERS = 8, MAX_OLD_CALLS = 64, MAX_OLD_COUNT = 8 };

static struct {
    shmem_team_t team;
    int size, index;
    int start, log_stride; /* The same PEs as an active set. */
} group;

/* Each call on an active set gets its own, so that none has to wait for the one before. */
typedef struct {
    long sync[SHMEM_SYNC_SIZE];
    long double work[MAX_OLD_COUNT + SHMEM_REDUCE_MIN_WRKDATA_SIZE];
} workspace;

static workspace *workspaces;
static size_t workspaces_used;

static inline workspace *next_workspace(void)
{
    EXPECT(workspaces_used < MAX_OLD_CALLS);
    return &workspaces[workspaces_used++];
}

#define ACTIVE_SET group.start, group.log_stride, group.size

/* With a stride of 2 the groups interleave. */
static inline void join_group(int log_stride, void *memory)
{
    int stride = 1 << log_stride;
    shmem_team_t row, column, unused;
    EXPECT_EQUAL(shmem_team_split_2d(SHMEM_TEAM_WORLD, stride, NULL, 0, &row, NULL, 0, &column), 0);
    EXPECT_EQUAL(shmem_team_split_2d(column, MAX_MEMBERS, NULL, 0, &group.team, NULL, 0, &unused),
                 0);
    shmem_team_destroy(unused);
    shmem_team_destroy(column);
    shmem_team_destroy(row);
    group.size = shmem_team_n_pes(group.team);
    group.index = shmem_team_my_pe(group.team);
    group.start = me - group.index * stride;
    group.log_stride = log_stride;
    EXPECT_EQUAL(group.index, me / stride % MAX_MEMBERS);

    workspaces = (workspace *)memory;
    workspaces_used = 0;
    for (size_t i = 0; i < MAX_OLD_CALLS; i++)
        for (size_t j = 0; j < SHMEM_SYNC_SIZE; j++)
            workspaces[i].sync[j] = SHMEM_SYNC_VALUE;
}

static inline void leave_group(void)
{
    shmem_barrier_all();
    for (size_t i = 0; i < workspaces_used; i++)
        for (size_t j = 0; j < SHMEM_SYNC_SIZE; j++)
            EXPECT_EQUAL(workspaces[i].sync[j], SHMEM_SYNC_VALUE);
    shmem_team_destroy(group.team);
}

#endif
