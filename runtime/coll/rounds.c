#include "runtime/coll/rounds.h"

#include "base/range.h"
#include "runtime/coll/tree.h"
#include "runtime/transfer.h"

/* From this share up, sending the data in shares is worth twice the number of rounds. */
enum { SMALLEST_BROADCAST_SHARE = 16 * 1024 };
enum { NO_RANK = -1 };

/* Sends a span that may wrap round the buffer's end, noting its length. */
static void send_span(const struct sh_subcomm *subcomm, int rank, uint64_t *signal, char *dest,
                      const char *source, size_t total, struct sh_span span)
{
    size_t before_end = sh_min(span.bytes, total - span.start);
    if (before_end < span.bytes) {
        sh_comm_put(subcomm->comm, dest, source, span.bytes - before_end,
                    sh_subcomm_pe(subcomm, rank));
        /* The signal follows only the put that carries it, which may be empty. */
        sh_drain(&sh_runtime_context);
    }
    sh_subcomm_send(subcomm, rank, signal, span.bytes, dest + span.start, source + span.start,
                    before_end);
}

/* The distance of the last round; 0 if there are no rounds. */
static int longest_distance(const struct sh_subcomm *subcomm)
{
    int size = subcomm->pes.size;
    return size > 1 ? 1 << (31 - __builtin_clz((unsigned)size - 1)) : 0;
}

void sh_dissemination_sync(struct sh_subcomm *subcomm)
{
    if (subcomm->pes.size == subcomm->comm->members.pes.size) {
        sh_tree_sync(subcomm->comm);
        return;
    }
    uint64_t *arrived = sh_subcomm_signals(subcomm);
    for (int distance = 1; distance < subcomm->pes.size; distance *= 2, arrived++) {
        sh_subcomm_signal(subcomm, sh_subcomm_ahead(subcomm, distance), arrived, 0);
        sh_subcomm_await(subcomm, sh_subcomm_ahead(subcomm, -distance), arrived);
    }
}

void sh_dissemination_barrier(struct sh_subcomm *subcomm)
{
    sh_drain(&sh_runtime_context);
    sh_dissemination_sync(subcomm);
}

/* Each round a PE passes what it holds backwards, and so doubles it. The rank `complete` already
 * has everything, at its `source`, and is sent no data; on the others `source` is `dest`. */
static void allgather(struct sh_subcomm *subcomm, void *dest, const void *source, size_t total,
                      struct sh_span held, int complete)
{
    uint64_t *filled = sh_subcomm_signals(subcomm);
    uint64_t *wanted_up_to = sh_subcomm_signals(subcomm);
    int size = subcomm->pes.size, last = longest_distance(subcomm);
    /* Unless the size is a power of two, the last round would reach the receiver's own span. */
    bool overshoots = 2 * last > size;
    if (overshoots)
        sh_subcomm_signal(subcomm, sh_subcomm_ahead(subcomm, last), wanted_up_to, held.start);

    for (int distance = 1; distance < size; distance *= 2, filled++) {
        int receiver = sh_subcomm_ahead(subcomm, -distance);
        if (overshoots && distance == last) {
            size_t end = sh_subcomm_await(subcomm, receiver, wanted_up_to);
            held.bytes = end + (receiver < subcomm->rank ? total : 0) - held.start;
        }
        if (receiver == complete)
            sh_subcomm_signal(subcomm, receiver, filled, held.bytes);
        else
            send_span(subcomm, receiver, filled, dest, source, total, held);
        held.bytes += sh_subcomm_await(subcomm, sh_subcomm_ahead(subcomm, distance), filled);
    }
}

void sh_bruck_allgather(struct sh_subcomm *subcomm, void *buffer, size_t total, struct sh_span mine)
{
    allgather(subcomm, buffer, buffer, total, mine, NO_RANK);
}

static void fold_in(const struct sh_subcomm *subcomm, int rank, char *buffer, size_t total,
                    struct sh_span span, sh_kernel *kernel)
{
    for (size_t done = 0, bytes; done < span.bytes; done += bytes) {
        size_t offset = (span.start + done) % total;
        char *own = buffer + offset;
        bytes = sh_min(sh_min(span.bytes - done, total - offset), SH_BOUNCE_BYTES);
        kernel(own, own, sh_comm_view(subcomm->comm, own, bytes, sh_subcomm_pe(subcomm, rank)),
               bytes);
    }
}

/* The allgather run backwards leaves each PE with the result for its share. A share is final only
 * after every read of it, so the allgather that follows overwrites nothing still needed. */
void sh_rabenseifner_allreduce(struct sh_subcomm *subcomm, void *buffer, size_t bytes,
                               sh_kernel *kernel)
{
    uint64_t *readable = sh_subcomm_signals(subcomm);
    int size = subcomm->pes.size;
    for (int distance = longest_distance(subcomm); distance > 0; distance /= 2, readable++) {
        int behind = sh_subcomm_ahead(subcomm, -distance);
        int count = 2 * distance > size ? size - distance : distance;
        sh_subcomm_signal(subcomm, sh_subcomm_ahead(subcomm, distance), readable, 0);
        sh_subcomm_await(subcomm, behind, readable);
        fold_in(subcomm, behind, buffer, bytes,
                sh_subcomm_shares(subcomm, bytes, subcomm->rank, count), kernel);
    }
    sh_bruck_allgather(subcomm, buffer, bytes, sh_subcomm_shares(subcomm, bytes, subcomm->rank, 1));
}

/* Down a binomial tree goes either everything, or each subtree's shares for an allgather. */
void sh_binomial_broadcast(struct sh_subcomm *subcomm, void *dest, const void *source, size_t bytes,
                           int origin)
{
    uint64_t *filled = sh_subcomm_signals(subcomm);
    int size = subcomm->pes.size, position = sh_subcomm_ahead(subcomm, -origin);
    bool in_shares = size > 4 && bytes / (size_t)size >= SMALLEST_BROADCAST_SHARE;
    int distance = longest_distance(subcomm);
    if (position != 0) {
        int from_parent = position & -position;
        sh_subcomm_await(subcomm, sh_subcomm_ahead(subcomm, -from_parent), filled);
        source = dest;
        distance = from_parent / 2;
    }
    for (; distance > 0; distance /= 2) {
        int beyond = size - position - distance;
        if (beyond <= 0)
            continue;
        int child = sh_subcomm_ahead(subcomm, distance);
        struct sh_span span = {0, bytes};
        if (in_shares)
            span = sh_subcomm_shares(subcomm, bytes, child, beyond < distance ? beyond : distance);
        send_span(subcomm, child, filled, dest, source, bytes, span);
    }
    if (in_shares)
        allgather(subcomm, dest, source, bytes, sh_subcomm_shares(subcomm, bytes, subcomm->rank, 1),
                  origin);
}

void sh_copy_from_leader(struct sh_subcomm *subcomm, void *buffer, size_t bytes)
{
    sh_dissemination_sync(subcomm);
    if (subcomm->rank != 0)
        sh_comm_get(subcomm->comm, buffer, buffer, bytes, sh_subcomm_pe(subcomm, 0));
    sh_dissemination_sync(subcomm);
}
