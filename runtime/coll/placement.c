#include "runtime/coll/placement.h"

#include "runtime/coll/rounds.h"

static const int *node_of; /* NULL if the job is one node */

void sh_placement_learn(int *table, struct sh_scratch *scratch, bool node_shares_control)
{
    const struct sh_job *job = &sh_state.job;
    node_of = NULL;
    if (job->node_size == job->npes && node_shares_control)
        return;

    struct sh_comm flat = {.scratch = scratch,
                           .routine = "shmem_init",
                           .members = {{.stride = 1, .size = job->npes}, job->me}};
    struct sh_subcomm subcomm = sh_subcomm_of_members(&flat);
    table[job->me] = node_shares_control ? job->node_pes[0] : job->me;
    sh_bruck_allgather(&subcomm, table, (size_t)job->npes * sizeof *table,
                       (struct sh_span){(size_t)job->me * sizeof *table, sizeof *table});
    node_of = table;
}

bool sh_job_is_one_node(void)
{
    return !node_of;
}

int sh_node_of(int pe)
{
    return node_of ? node_of[pe] : 0;
}
