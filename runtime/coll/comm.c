#include "runtime/coll/comm.h"

#include "base/diag.h"
#include "runtime/coll/placement.h"
#include "runtime/coll/tree.h"

#include <stdlib.h>
#include <string.h>

static struct sh_group listed_group(const int *pes, int size, int rank)
{
    int *list = sh_alloc((size_t)size, sizeof *list);
    memcpy(list, pes, (size_t)size * sizeof *list);
    return (struct sh_group){{.stride = 1, .size = size, .list = list}, rank};
}

/* `cluster_of` numbers each member's cluster, from 0 in the order of their first members. */
static void form_clusters(struct sh_layout *layout, struct sh_group members, const int *cluster_of)
{
    int *mates = sh_alloc(2 * (size_t)members.pes.size, sizeof *mates);
    int *leaders = mates + members.pes.size;
    int mine = cluster_of[members.rank];
    int mate_count = 0, leader_count = 0, rank = 0;
    for (int i = 0; i < members.pes.size; i++) {
        int pe = sh_pe_set_at(&members.pes, i);
        if (cluster_of[i] == leader_count)
            leaders[leader_count++] = pe;
        if (i == members.rank)
            rank = mate_count;
        if (cluster_of[i] == mine)
            mates[mate_count++] = pe;
    }
    layout->cluster = listed_group(mates, mate_count, rank);
    layout->leaders = listed_group(leaders, leader_count, mine);
    free(mates);
}

/* These two fill `cluster_of` for form_clusters. The first returns the number of clusters. */
static int number_runs(const struct sh_pe_set *pes, int *cluster_of)
{
    int count = 0, previous = -1;
    for (int i = 0; i < pes->size; i++) {
        int node = sh_node_of(sh_pe_set_at(pes, i));
        count += node != previous;
        cluster_of[i] = count - 1;
        previous = node;
    }
    return count;
}

static void number_nodes(const struct sh_pe_set *pes, int *cluster_of)
{
    int *ordinal_of_node = sh_alloc((size_t)sh_state.job.npes, sizeof *ordinal_of_node);
    int count = 0;
    for (int i = 0; i < pes->size; i++) {
        int *ordinal = &ordinal_of_node[sh_node_of(sh_pe_set_at(pes, i))];
        if (!*ordinal)
            *ordinal = ++count;
        cluster_of[i] = *ordinal - 1;
    }
    free(ordinal_of_node);
}

/* Leaves the layouts alone if one node holds all members. */
static void lay_out_across_nodes(struct sh_comm *comm)
{
    const struct sh_pe_set *pes = &comm->members.pes;
    int *cluster_of = sh_alloc((size_t)pes->size, sizeof *cluster_of);
    if (number_runs(pes, cluster_of) > 1) {
        form_clusters(&comm->by_run, comm->members, cluster_of);
        number_nodes(pes, cluster_of);
        form_clusters(&comm->by_node, comm->members, cluster_of);
    }
    free(cluster_of);
}

void sh_comm_open(struct sh_comm *comm, struct sh_group members, struct sh_scratch *scratch)
{
    struct sh_layout one_cluster = {.cluster = members, .leaders.pes = members.pes};
    one_cluster.leaders.pes.size = 1;
    *comm = (struct sh_comm){
        .scratch = scratch, .members = members, .by_node = one_cluster, .by_run = one_cluster};
    if (!sh_job_is_one_node())
        lay_out_across_nodes(comm);
    sh_tree_build(&comm->by_node, scratch);
    sh_tree_build(&comm->by_run, scratch);
}

static void free_lists(struct sh_layout *layout)
{
    free((void *)layout->cluster.pes.list);
    free((void *)layout->leaders.pes.list);
}

void sh_comm_close(struct sh_comm *comm)
{
    sh_tree_clear(&comm->by_node.tree);
    sh_tree_clear(&comm->by_run.tree);
    if (sh_comm_spans_nodes(comm)) {
        free_lists(&comm->by_node);
        free_lists(&comm->by_run);
    }
    free(comm->bounce);
    comm->scratch = NULL;
}
