#include "runtime/coll/collectives.h"

#include "runtime/coll/placement.h"
#include "runtime/coll/rounds.h"
#include "runtime/transfer.h"

/* Smaller results are better made in the cache of the PE that will read them. */
enum { SMALLEST_SHARE = 128 * 1024 };

struct broadcast {
    char *dest;
    const char *source;
    size_t bytes;
    int root_pe;
    bool to_root;
};

static bool is_root(const struct broadcast *call)
{
    return call->root_pe == sh_state.job.me;
}

static void through_mailboxes(struct sh_comm *comm, const struct broadcast *call)
{
    static const char zeros[SH_MAILBOX_BYTES];
    char unwanted[SH_MAILBOX_BYTES];
    sh_tree_combine(comm, is_root(call) && !call->to_root ? unwanted : call->dest,
                    is_root(call) ? call->source : zeros, call->bytes, SH_KERNEL(or, uint8_t));
}

/* The root stands in for the leader of its node. */
static void between_nodes(struct sh_comm *comm, const struct broadcast *call)
{
    struct sh_subcomm leaders = sh_subcomm_of_leaders(comm, &comm->by_node);
    int origin = 0;
    while (sh_node_of(sh_subcomm_pe(&leaders, origin)) != sh_node_of(call->root_pe))
        origin++;
    leaders.replaced_rank = origin;
    leaders.replacement = call->root_pe;
    if (sh_subcomm_pe(&leaders, leaders.rank) == sh_state.job.me)
        sh_binomial_broadcast(&leaders, call->dest, call->source, call->bytes, origin);
}

/* The others cannot read a private source, so the root hands it to one of them. */
static void relay(struct sh_subcomm *node, const struct broadcast *call)
{
    int holder = sh_subcomm_pe(node, sh_subcomm_pe(node, 0) == call->root_pe ? 1 : 0);
    if (is_root(call))
        sh_comm_put(node->comm, call->dest, call->source, call->bytes, holder);
    sh_dissemination_barrier(node);
    if (!is_root(call) && holder != sh_state.job.me)
        sh_comm_get(node->comm, call->dest, call->dest, call->bytes, holder);
}

static void within_roots_node(struct sh_subcomm *node, const struct broadcast *call,
                              bool source_is_private)
{
    if (source_is_private && node->pes.size > 1)
        relay(node, call);
    else if (!is_root(call))
        sh_comm_get(node->comm, call->dest, call->source, call->bytes, call->root_pe);
    if (is_root(call) && call->to_root && call->dest != call->source)
        sh_copy(call->dest, call->source, call->bytes);
    sh_dissemination_sync(node);
}

/* Copies a piece to the members of the node, two at a time where they are mapped. */
static void hand_out(struct sh_subcomm *node, char *dest, const char *data, size_t bytes,
                     int spared_pe)
{
    void *unpaired = NULL, *mapped;
    for (int distance = 0; distance < node->pes.size; distance++) {
        int pe = sh_subcomm_pe(node, sh_subcomm_ahead(node, distance));
        if (pe == spared_pe)
            continue;
        if (!sh_direct(dest, bytes, pe, &mapped)) {
            sh_comm_put(node->comm, dest, data, bytes, pe);
        } else if (unpaired) {
            sh_copy_twice(unpaired, mapped, data, bytes);
            unpaired = NULL;
        } else {
            unpaired = mapped;
        }
    }
    if (unpaired)
        sh_copy(unpaired, data, bytes);
}

/* Each PE copies one share to all, so the source is read once and the root is not idle. */
static void in_shares(struct sh_subcomm *node, const struct broadcast *call)
{
    bool spare_root = !call->to_root || call->dest == call->source;
    struct sh_span share = sh_subcomm_shares(node, call->bytes, node->rank, 1);
    while (share.bytes) {
        struct sh_span piece = sh_next_piece(&share);
        const void *data =
            sh_comm_view(node->comm, call->source + piece.start, piece.bytes, call->root_pe);
        hand_out(node, call->dest + piece.start, data, piece.bytes,
                 spare_root ? call->root_pe : -1);
    }
    sh_dissemination_barrier(node);
}

static void on_one_node(struct sh_comm *comm, const struct broadcast *call)
{
    bool source_is_private = sh_tree_any_private(comm, call->source, call->bytes, SH_NO_ERRAND);
    struct sh_subcomm node = sh_subcomm_of_cluster(comm, &comm->by_node);
    if (!source_is_private && call->bytes / (size_t)node.pes.size >= SMALLEST_SHARE)
        in_shares(&node, call);
    else
        within_roots_node(&node, call, source_is_private);
}

/* A node that has the data could return, and write to the source, while the root's node still reads
 * it. So the root works from a copy, or, where that would cost more than a step, all wait. */
static void on_several_nodes(struct sh_comm *comm, struct broadcast call)
{
    bool from_copy = call.bytes <= SH_BOUNCE_BYTES;
    bool source_is_private =
        sh_tree_any_private(comm, call.source, call.bytes, SH_NO_ERRAND) || from_copy;
    if (from_copy && is_root(&call))
        call.source = memcpy(sh_comm_bounce(comm), call.source, call.bytes);
    between_nodes(comm, &call);
    struct sh_subcomm node = sh_subcomm_of_cluster(comm, &comm->by_node);
    if (sh_node_of(call.root_pe) == sh_node_of(sh_state.job.me))
        within_roots_node(&node, &call, source_is_private);
    else
        sh_copy_from_leader(&node, call.dest, call.bytes);
    if (!from_copy)
        sh_tree_sync(comm);
}

void sh_broadcast_on_host(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                          size_t bytes, int root, bool to_root)
{
    struct broadcast call = {dest, source, bytes, sh_pe_set_at(&comm->members.pes, root), to_root};
    if (!bytes)
        return;
    sh_require_root(routine, &comm->members, root);
    sh_require_symmetric(routine, dest, bytes);
    sh_comm_begin(comm, routine, SH_COLLECTIVE_BROADCAST, bytes + ((uint64_t)root << 32));
    if (bytes <= SH_MAILBOX_BYTES)
        through_mailboxes(comm, &call);
    else if (sh_comm_spans_nodes(comm))
        on_several_nodes(comm, call);
    else
        on_one_node(comm, &call);
}
