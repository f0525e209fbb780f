#include "runtime/coll/collectives.h"

#include "runtime/coll/rounds.h"
#include "runtime/transfer.h"

static void through_mailboxes(struct sh_comm *comm, void *dest, const void *source, size_t total,
                              struct sh_span mine)
{
    char whole[SH_MAILBOX_BYTES];
    memset(whole, 0, total);
    if (mine.bytes)
        memcpy(whole + mine.start, source, mine.bytes);
    sh_tree_combine(comm, dest, whole, total, SH_KERNEL(or, uint8_t));
}

/* Gathers the cluster's contributions at its leader, and there returns the span they make. */
static struct sh_span gather_at_leader(struct sh_subcomm *cluster, char *dest, const void *source,
                                       struct sh_span mine)
{
    uint64_t *cluster_end = sh_subcomm_signals(cluster);
    int last = cluster->pes.size - 1;
    sh_comm_put(cluster->comm, dest + mine.start, source, mine.bytes, sh_subcomm_pe(cluster, 0));
    if (last == 0)
        return mine;
    if (cluster->rank == last)
        sh_subcomm_signal(cluster, 0, cluster_end, mine.start + mine.bytes);
    sh_dissemination_barrier(cluster);
    if (cluster->rank == 0)
        mine.bytes = sh_subcomm_await(cluster, last, cluster_end) - mine.start;
    return mine;
}

/* All members have arrived. */
static void through_buffers(struct sh_comm *comm, char *dest, const void *source, size_t total,
                            struct sh_span mine)
{
    struct sh_subcomm cluster = sh_subcomm_of_cluster(comm, &comm->by_run);
    if (!sh_comm_spans_nodes(comm)) {
        if (mine.bytes)
            sh_copy(dest + mine.start, source, mine.bytes);
        sh_bruck_allgather(&cluster, dest, total, mine);
        return;
    }
    struct sh_span gathered = gather_at_leader(&cluster, dest, source, mine);
    if (cluster.rank == 0) {
        struct sh_subcomm leaders = sh_subcomm_of_leaders(comm, &comm->by_run);
        sh_bruck_allgather(&leaders, dest, total, gathered);
    }
    sh_copy_from_leader(&cluster, dest, total);
}

void sh_collect_on_host(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                        size_t bytes)
{
    if (bytes) /* which also keeps the sums from overflowing */
        sh_require_symmetric(routine, dest, bytes);
    sh_comm_begin(comm, routine, SH_COLLECTIVE_COLLECT, 0);
    size_t total;
    sh_tree_combine(comm, &total, &bytes, sizeof bytes, SH_KERNEL(sum, size_t));
    if (!total)
        return;
    sh_require_symmetric(routine, dest, total);
    struct sh_span mine = {.bytes = bytes};
    sh_tree_scan(comm, &mine.start, &bytes, sizeof bytes, SH_KERNEL(sum, size_t), false);
    if (total <= SH_MAILBOX_BYTES)
        through_mailboxes(comm, dest, source, total, mine);
    else
        through_buffers(comm, dest, source, total, mine);
}

void sh_fcollect_on_host(const char *routine, struct sh_comm *comm, void *dest, const void *source,
                         size_t bytes)
{
    if (!bytes)
        return;
    size_t total = sh_bytes_of(bytes, (size_t)comm->members.pes.size);
    sh_require_symmetric(routine, dest, total);
    sh_comm_begin(comm, routine, SH_COLLECTIVE_FCOLLECT, bytes);
    struct sh_span mine = {bytes * (size_t)comm->members.rank, bytes};
    if (total <= SH_MAILBOX_BYTES) {
        through_mailboxes(comm, dest, source, total, mine);
    } else {
        sh_tree_sync(comm);
        through_buffers(comm, dest, source, total, mine);
    }
}
