#include "runtime/job/gateways.h"

#include "runtime/coll/placement.h"
#include "runtime/coll/team_table.h"
#include "runtime/coll/tree.h"
#include "runtime/job/control.h"
#include "runtime/job/tool_interface.h"
#include "runtime/transfer.h"

#include <limits.h>
#include <stdlib.h>

/* Sets a bit for the lowest PE of each node on which some PE could not map a neighbour. */
static void find_partly_mapped_nodes(const char *routine, unsigned char *bits, size_t bytes)
{
    struct sh_comm *world = sh_team_comm(routine, SHMEM_TEAM_WORLD);
    int own = sh_node_of(sh_state.job.me);
    bits[own / CHAR_BIT] = (unsigned char)(sh_state.partly_mapped << own % CHAR_BIT);
    sh_comm_begin(world, routine, SH_COLLECTIVE_AGREE, bytes);
    for (size_t done = 0; done < bytes; done += SH_MAILBOX_BYTES)
        sh_tree_merge(world, bits + done, sh_min(bytes - done, SH_MAILBOX_BYTES));
}

void sh_start_gateways(const char *routine, bool any_partly_mapped)
{
    size_t npes = (size_t)sh_state.job.npes, bytes = (npes + CHAR_BIT - 1) / CHAR_BIT;
    unsigned char *partly_mapped = sh_alloc(bytes, 1);
    if (any_partly_mapped)
        find_partly_mapped_nodes(routine, partly_mapped, bytes);
    int *node_of = sh_alloc(npes, sizeof *node_of);
    for (int pe = 0; pe < (int)npes; pe++) {
        int node = sh_node_of(pe);
        node_of[pe] = partly_mapped[node / CHAR_BIT] >> node % CHAR_BIT & 1 ? pe : node;
    }

    sh_net_quiet(sh_runtime_context.net); /* or what takes the new paths could overtake it */
    sh_net_use_gateways(node_of,
                        (struct sh_place){SH_SEGMENT_CONTROL, offsetof(struct sh_control, pulse)});
    /* A report on a hang must not take a stopped PE's neighbours for stopped too. */
    if (sh_tool_interface_is_attached())
        sh_net_context_avoid_gateways(sh_runtime_context.net);
    free(node_of);
    free(partly_mapped);
}
