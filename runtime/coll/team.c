#include "runtime/coll/team_table.h"

#include "base/diag.h"
#include "memheap/segments.h"
#include "runtime/coll/active_set.h"
#include "runtime/coll/placement.h"
#include "runtime/coll/tree.h"
#include "runtime/context.h"

/* The teams' part of the control segment. */
struct control {
    struct sh_scratch teams[SH_TEAMS];
    struct sh_scratch active_sets[SH_ACTIVE_SET_SLOTS];
    struct sh_scratch queues[SH_TEAMS]; /* for background.h */
    int node_of[];
};

struct shmem_team sh_teams[SH_TEAMS];
static struct control *control;
static struct sh_pool split_teams;

static struct shmem_team *open_team(int index, struct sh_pe_set pes, int rank, int num_contexts)
{
    struct shmem_team *team = &sh_teams[index];
    sh_comm_open(&team->comm, (struct sh_group){pes, rank}, &control->teams[index]);
    team->num_contexts = num_contexts;
    return team;
}

size_t sh_teams_control_bytes(int npes)
{
    return sizeof *control + (size_t)npes * sizeof *control->node_of;
}

void sh_teams_start(void *memory, bool node_shares_control)
{
    const struct sh_job *job = &sh_state.job;
    control = memory;
    split_teams = (struct sh_pool){.slots = SH_SPLIT_TEAMS};
    sh_placement_learn(control->node_of, &control->teams[SH_TEAM_WORLD], node_shares_control);
    open_team(SH_TEAM_WORLD, (struct sh_pe_set){.stride = 1, .size = job->npes}, job->me, 0);
    sh_active_sets_start(control->active_sets);
}

static struct sh_pe_set pes_of_node(void)
{
    const int *pes = sh_state.job.node_pes;
    int size = sh_state.job.node_size, stride = size > 1 ? pes[1] - pes[0] : 1;
    for (int i = 2; i < size; i++)
        if (pes[i] - pes[i - 1] != stride)
            return (struct sh_pe_set){.stride = 1, .size = size, .list = pes};
    return (struct sh_pe_set){.start = pes[0], .stride = stride, .size = size};
}

/* The collectives need no settling: each of their transfers finds its own way. */
void sh_teams_settle_reachability(void)
{
    const struct sh_job *job = &sh_state.job;
    struct sh_comm *node = &open_team(SH_TEAM_SHARED, pes_of_node(), job->node_rank, 0)->comm;
    sh_comm_begin(node, "shmem_init", SH_COLLECTIVE_AGREE, 0);
    if (sh_tree_max(node, !sh_segment_is_mapped_on_node(SH_SEGMENT_HEAP))) {
        sh_comm_close(node);
        open_team(SH_TEAM_SHARED, (struct sh_pe_set){.start = job->me, .stride = 1, .size = 1}, 0,
                  0);
    }
}

void sh_teams_stop(void)
{
    sh_active_sets_stop();
    for (int i = 0; i < SH_TEAMS; i++)
        if (sh_teams[i].comm.scratch)
            sh_comm_close(&sh_teams[i].comm);
}

void sh_world_agree_max(const char *routine, uint64_t *values, size_t count)
{
    struct sh_comm *world = sh_team_comm(routine, SHMEM_TEAM_WORLD);
    sh_comm_begin(world, routine, count ? SH_COLLECTIVE_AGREE : SH_COLLECTIVE_SYNC, count);
    if (count == 1)
        *values = sh_tree_max(world, *values);
    else
        sh_tree_combine(world, values, values, count * sizeof *values, SH_KERNEL(max, uint64_t));
}

const struct sh_pe_set *sh_team_members(const char *routine, shmem_team_t team)
{
    return &sh_team_comm(routine, team)->members.pes;
}

void sh_die_of_bad_team(const char *routine, shmem_team_t handle)
{
    sh_require_init(routine);
    if (handle == SHMEM_TEAM_INVALID)
        sh_die(routine, "the team is SHMEM_TEAM_INVALID; only a team's members may use it");
    sh_die(routine, "%p is not a live team; use a handle from a split, and not after its destroy",
           (void *)handle);
}

int sh_pe_set_index(const struct sh_pe_set *set, int pe)
{
    if (set->list) { /* no longer than a node */
        for (int i = 0; i < set->size; i++)
            if (sh_pe_set_at(set, i) == pe)
                return i;
        return -1;
    }
    int offset = pe - set->start, index = offset / set->stride;
    return offset % set->stride == 0 && index >= 0 && index < set->size ? index : -1;
}

static void merge_over_parent(void *comm, uint64_t *words, size_t count)
{
    sh_tree_merge(comm, words, count * sizeof *words);
}

bool sh_team_split(const char *routine, struct shmem_team *parent, int start, int stride, int size,
                   int num_contexts, shmem_team_t *child)
{
    const struct sh_group *whole = &parent->comm.members;
    struct sh_pe_set ranks = {.start = start, .stride = size > 1 ? stride : 1, .size = size};
    int rank = sh_pe_set_index(&ranks, whole->rank);

    sh_comm_begin(&parent->comm, routine, SH_COLLECTIVE_SPLIT, 0);
    struct sh_voters voters = {merge_over_parent, &parent->comm, (uint64_t)(parent - sh_teams)};
    int slot = sh_pool_take(&split_teams, voters, rank >= 0);
    *child = SHMEM_TEAM_INVALID;
    if (slot != SH_NO_SLOT && rank >= 0) {
        struct sh_pe_set pes = {whole->pes.start + start * whole->pes.stride,
                                ranks.stride * whole->pes.stride, size, whole->pes.list};
        *child = open_team(SH_FIRST_SPLIT_TEAM + slot, pes, rank, num_contexts);
    }
    return slot != SH_NO_SLOT;
}

sh_ticket sh_team_start_task(struct shmem_team *team, struct sh_task *task)
{
    int index = (int)(team - sh_teams);
    return sh_background_start(index, team->comm.members, &control->queues[index], task);
}

void sh_team_destroy(const char *routine, shmem_team_t handle)
{
    struct shmem_team *team = sh_team_of(routine, handle);
    sh_refuse_in_iteration(routine);
    int slot = (int)(team - sh_teams) - SH_FIRST_SPLIT_TEAM;
    if (slot < 0)
        sh_die(routine, "%s is predefined; destroy only teams that a split made",
               handle == SHMEM_TEAM_WORLD ? "SHMEM_TEAM_WORLD" : "SHMEM_TEAM_SHARED");
    sh_background_close(SH_FIRST_SPLIT_TEAM + slot);
    sh_contexts_destroy_of_team(handle);
    sh_comm_close(&team->comm);
    sh_pool_give_back(&split_teams, slot);
}
