/* Teams as their entry points see them. */
#ifndef SH_RUNTIME_COLL_TEAM_TABLE_H
#define SH_RUNTIME_COLL_TEAM_TABLE_H

#include "runtime/coll/background.h"
#include "runtime/coll/comm.h"
#include "runtime/coll/team.h"
#include "runtime/coll/team_index.h"

struct shmem_team {
    struct sh_comm comm;
    int num_contexts;
};

/* A team has the same index on all its members. */
extern SH_HIDDEN struct shmem_team sh_teams[SH_TEAMS];

_Noreturn void sh_die_of_bad_team(const char *routine, shmem_team_t handle) __attribute__((cold));

/* Dies unless the handle is that of a live team. */
SH_INLINE struct shmem_team *sh_team_of(const char *routine, shmem_team_t handle)
{
    struct shmem_team *team = handle;
    if (handle == SHMEM_TEAM_WORLD)
        team = &sh_teams[SH_TEAM_WORLD];
    else if (handle == SHMEM_TEAM_SHARED)
        team = &sh_teams[SH_TEAM_SHARED];
    else if (SH_UNLIKELY((uintptr_t)handle - (uintptr_t)sh_teams >= sizeof sh_teams))
        sh_die_of_bad_team(routine, handle);
    if (SH_UNLIKELY(!team->comm.scratch))
        sh_die_of_bad_team(routine, handle);
    return team;
}

SH_INLINE struct sh_comm *sh_team_comm(const char *routine, shmem_team_t handle)
{
    return &sh_team_of(routine, handle)->comm;
}

/* The index of a world PE in the set, or -1. */
int sh_pe_set_index(const struct sh_pe_set *set, int pe);

/* Collective over the parent. Each PE names the team it is to be in, if any, by the parent's ranks
 * start, start + stride and so on, which must be valid; the teams must not overlap. Returns false
 * on all PEs if teams have run out. */
bool sh_team_split(const char *routine, struct shmem_team *parent, int start, int stride, int size,
                   int num_contexts, shmem_team_t *child);

sh_ticket sh_team_start_task(struct shmem_team *team, struct sh_task *task);

/* Awaits the team's tasks, and is otherwise local. Takes the team's contexts with it. */
void sh_team_destroy(const char *routine, shmem_team_t handle);

#endif
