#include "runtime/coll/subcomm.h"

#include "base/range.h"
#include "base/wait.h"
#include "runtime/transfer.h"

enum { CACHED_PIECE = 8 * 1024 };

static struct sh_subcomm subcomm_of(struct sh_comm *comm, const struct sh_group *group,
                                    int first_row)
{
    return (struct sh_subcomm){.comm = comm,
                               .pes = group->pes,
                               .rank = group->rank,
                               .replaced_rank = -1,
                               .unused_rows = comm->scratch->signals + first_row,
                               .end_of_rows =
                                   comm->scratch->signals + first_row + SH_SIGNAL_ROWS / 2};
}

struct sh_subcomm sh_subcomm_of_cluster(struct sh_comm *comm, const struct sh_layout *layout)
{
    return subcomm_of(comm, &layout->cluster, SH_SIGNAL_ROWS / 2);
}

struct sh_subcomm sh_subcomm_of_leaders(struct sh_comm *comm, const struct sh_layout *layout)
{
    return subcomm_of(comm, &layout->leaders, 0);
}

struct sh_subcomm sh_subcomm_of_members(struct sh_comm *comm)
{
    return subcomm_of(comm, &comm->members, 0);
}

uint64_t *sh_subcomm_signals(struct sh_subcomm *subcomm)
{
    if (subcomm->unused_rows == subcomm->end_of_rows)
        sh_die(subcomm->comm->routine,
               "the algorithm needs more than %d rows of signals; report this fault of Symheap's",
               SH_SIGNAL_ROWS / 2);
    return *subcomm->unused_rows++;
}

void sh_subcomm_send(const struct sh_subcomm *subcomm, int rank, uint64_t *signal, size_t note,
                     void *dest, const void *source, size_t bytes)
{
    int pe = sh_subcomm_pe(subcomm, rank);
    struct sh_atomic set = {.op = SH_ATOMIC_SET, .width = sizeof *signal, .value = note + 1};
    sh_cpu_note_order_through_peers();
    sh_put_signal(subcomm->comm->routine, &sh_runtime_context, dest, source, bytes, signal, set, pe,
                  SH_NET_BLOCKING);
    sh_comm_push(pe);
}

size_t sh_subcomm_await(const struct sh_subcomm *subcomm, int rank, uint64_t *signal)
{
    struct sh_wait wait = sh_wait_for(subcomm->comm->routine, sh_subcomm_pe(subcomm, rank));
    uint64_t found;
    /* Acquires the data that the signal follows. */
    while (!(found = __atomic_load_n(signal, __ATOMIC_ACQUIRE)))
        sh_comm_pause(subcomm->comm, &wait);
    sh_cpu_note_order_through_peers();
    /* The next step's release orders this before the word's next use. */
    __atomic_store_n(signal, 0, __ATOMIC_RELAXED);
    return found - 1;
}

/* Where the share of `rank`, from 0 to the size, starts. */
static size_t share_start(const struct sh_subcomm *subcomm, size_t total, int rank)
{
    size_t lines = (total + SH_CACHE_LINE - 1) / SH_CACHE_LINE;
    size_t size = (size_t)subcomm->pes.size;
    size_t line = lines / size * (size_t)rank + sh_min(lines % size, (size_t)rank);
    return sh_min(line * SH_CACHE_LINE, total);
}

struct sh_span sh_subcomm_shares(const struct sh_subcomm *subcomm, size_t total, int first,
                                 int count)
{
    int last = first + count, size = subcomm->pes.size;
    size_t start = share_start(subcomm, total, first);
    size_t end = last <= size ? share_start(subcomm, total, last)
                              : total + share_start(subcomm, total, last - size);
    return (struct sh_span){start, end - start};
}

struct sh_span sh_next_piece(struct sh_span *share)
{
    size_t most = sh_state.networked ? SH_BOUNCE_BYTES : CACHED_PIECE;
    struct sh_span piece = {share->start, sh_min(share->bytes, most)};
    share->start += piece.bytes;
    share->bytes -= piece.bytes;
    return piece;
}
