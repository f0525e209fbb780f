#include "runtime/coll/ring.h"

#include "base/range.h"
#include "base/wait.h"
#include "runtime/coll/tree.h"
#include "runtime/transfer.h"

enum {
    /* From this share up, sending the data in shares is worth twice the number of rounds. */
    SMALLEST_BROADCAST_SHARE = 16 * 1024,
    CACHED_PIECE = 8 * 1024,
    NO_RANK = -1
};

static struct sh_ring ring_of(struct sh_comm *comm, const struct sh_group *group, int first_row)
{
    return (struct sh_ring){.comm = comm,
                            .pes = group->pes,
                            .rank = group->rank,
                            .replaced_rank = NO_RANK,
                            .unused_rows = comm->scratch->signals + first_row,
                            .end_of_rows = comm->scratch->signals + first_row + SH_SIGNAL_ROWS / 2};
}

struct sh_ring sh_ring_of_cluster(struct sh_comm *comm, const struct sh_layout *layout)
{
    return ring_of(comm, &layout->cluster, SH_SIGNAL_ROWS / 2);
}

struct sh_ring sh_ring_of_leaders(struct sh_comm *comm, const struct sh_layout *layout)
{
    return ring_of(comm, &layout->leaders, 0);
}

struct sh_ring sh_ring_of_members(struct sh_comm *comm)
{
    return ring_of(comm, &comm->members, 0);
}

uint64_t *sh_ring_signals(struct sh_ring *ring)
{
    if (ring->unused_rows == ring->end_of_rows)
        sh_die(ring->comm->routine,
               "the algorithm needs more than %d rows of signals; report this fault of Symheap's",
               SH_SIGNAL_ROWS / 2);
    return *ring->unused_rows++;
}

void sh_ring_send(const struct sh_ring *ring, int rank, uint64_t *signal, size_t note, void *dest,
                  const void *source, size_t bytes)
{
    int pe = sh_ring_pe(ring, rank);
    struct sh_atomic set = {.op = SH_ATOMIC_SET, .width = sizeof *signal, .value = note + 1};
    sh_put_signal(ring->comm->routine, &sh_runtime_context, dest, source, bytes, signal, set, pe,
                  SH_NET_BLOCKING);
    sh_comm_push(pe);
}

size_t sh_ring_await(const struct sh_ring *ring, int rank, uint64_t *signal)
{
    struct sh_wait wait = sh_wait_for(ring->comm->routine, sh_ring_pe(ring, rank));
    uint64_t found;
    /* Acquires the data that the signal follows. */
    while (!(found = __atomic_load_n(signal, __ATOMIC_ACQUIRE)))
        sh_wait_pause(&wait);
    /* The next step's release orders this before the word's next use. */
    __atomic_store_n(signal, 0, __ATOMIC_RELAXED);
    return found - 1;
}

/* Where the share of `rank`, from 0 to the ring's size, starts. */
static size_t share_start(const struct sh_ring *ring, size_t total, int rank)
{
    size_t lines = (total + SH_CACHE_LINE - 1) / SH_CACHE_LINE;
    size_t size = (size_t)ring->pes.size;
    size_t line = lines / size * (size_t)rank + sh_min(lines % size, (size_t)rank);
    return sh_min(line * SH_CACHE_LINE, total);
}

struct sh_span sh_ring_shares(const struct sh_ring *ring, size_t total, int first, int count)
{
    int last = first + count, size = ring->pes.size;
    size_t start = share_start(ring, total, first);
    size_t end = last <= size ? share_start(ring, total, last)
                              : total + share_start(ring, total, last - size);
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

/* Sends a span that may wrap round the buffer's end, noting its length. */
static void send_span(const struct sh_ring *ring, int rank, uint64_t *signal, char *dest,
                      const char *source, size_t total, struct sh_span span)
{
    size_t before_end = sh_min(span.bytes, total - span.start);
    if (before_end < span.bytes) {
        sh_comm_put(ring->comm, dest, source, span.bytes - before_end, sh_ring_pe(ring, rank));
        /* The signal follows only the put that carries it, which may be empty. */
        sh_drain(&sh_runtime_context);
    }
    sh_ring_send(ring, rank, signal, span.bytes, dest + span.start, source + span.start,
                 before_end);
}

/* The distance of the last round; 0 if there are no rounds. */
static int longest_distance(const struct sh_ring *ring)
{
    int size = ring->pes.size;
    return size > 1 ? 1 << (31 - __builtin_clz((unsigned)size - 1)) : 0;
}

void sh_ring_sync(struct sh_ring *ring)
{
    if (ring->pes.size == ring->comm->members.pes.size) {
        sh_tree_sync(ring->comm);
        return;
    }
    uint64_t *arrived = sh_ring_signals(ring);
    for (int distance = 1; distance < ring->pes.size; distance *= 2, arrived++) {
        sh_ring_signal(ring, sh_ring_ahead(ring, distance), arrived, 0);
        sh_ring_await(ring, sh_ring_ahead(ring, -distance), arrived);
    }
}

void sh_ring_barrier(struct sh_ring *ring)
{
    sh_drain(&sh_runtime_context);
    sh_ring_sync(ring);
}

/* Each round a PE passes what it holds backwards, and so doubles it. The rank `complete` already
 * has everything, at its `source`, and is sent no data; on the others `source` is `dest`. */
static void allgather(struct sh_ring *ring, void *dest, const void *source, size_t total,
                      struct sh_span held, int complete)
{
    uint64_t *filled = sh_ring_signals(ring);
    uint64_t *wanted_up_to = sh_ring_signals(ring);
    int size = ring->pes.size, last = longest_distance(ring);
    /* Unless the size is a power of two, the last round would reach the receiver's own span. */
    bool overshoots = 2 * last > size;
    if (overshoots)
        sh_ring_signal(ring, sh_ring_ahead(ring, last), wanted_up_to, held.start);

    for (int distance = 1; distance < size; distance *= 2, filled++) {
        int receiver = sh_ring_ahead(ring, -distance);
        if (overshoots && distance == last) {
            size_t end = sh_ring_await(ring, receiver, wanted_up_to);
            held.bytes = end + (receiver < ring->rank ? total : 0) - held.start;
        }
        if (receiver == complete)
            sh_ring_signal(ring, receiver, filled, held.bytes);
        else
            send_span(ring, receiver, filled, dest, source, total, held);
        held.bytes += sh_ring_await(ring, sh_ring_ahead(ring, distance), filled);
    }
}

void sh_ring_allgather(struct sh_ring *ring, void *buffer, size_t total, struct sh_span mine)
{
    allgather(ring, buffer, buffer, total, mine, NO_RANK);
}

static void fold_in(const struct sh_ring *ring, int rank, char *buffer, size_t total,
                    struct sh_span span, sh_kernel *kernel)
{
    for (size_t done = 0, bytes; done < span.bytes; done += bytes) {
        size_t offset = (span.start + done) % total;
        char *own = buffer + offset;
        bytes = sh_min(sh_min(span.bytes - done, total - offset), SH_BOUNCE_BYTES);
        kernel(own, own, sh_comm_view(ring->comm, own, bytes, sh_ring_pe(ring, rank)), bytes);
    }
}

/* The allgather run backwards leaves each PE with the result for its share. A share is final only
 * after every read of it, so the allgather that follows overwrites nothing still needed. */
void sh_ring_allreduce(struct sh_ring *ring, void *buffer, size_t bytes, sh_kernel *kernel)
{
    uint64_t *readable = sh_ring_signals(ring);
    int size = ring->pes.size;
    for (int distance = longest_distance(ring); distance > 0; distance /= 2, readable++) {
        int behind = sh_ring_ahead(ring, -distance);
        int count = 2 * distance > size ? size - distance : distance;
        sh_ring_signal(ring, sh_ring_ahead(ring, distance), readable, 0);
        sh_ring_await(ring, behind, readable);
        fold_in(ring, behind, buffer, bytes, sh_ring_shares(ring, bytes, ring->rank, count),
                kernel);
    }
    sh_ring_allgather(ring, buffer, bytes, sh_ring_shares(ring, bytes, ring->rank, 1));
}

/* Down a binomial tree goes either everything, or each subtree's shares for an allgather. */
void sh_ring_broadcast(struct sh_ring *ring, void *dest, const void *source, size_t bytes,
                       int origin)
{
    uint64_t *filled = sh_ring_signals(ring);
    int size = ring->pes.size, position = sh_ring_ahead(ring, -origin);
    bool in_shares = size > 4 && bytes / (size_t)size >= SMALLEST_BROADCAST_SHARE;
    int distance = longest_distance(ring);
    if (position != 0) {
        int from_parent = position & -position;
        sh_ring_await(ring, sh_ring_ahead(ring, -from_parent), filled);
        source = dest;
        distance = from_parent / 2;
    }
    for (; distance > 0; distance /= 2) {
        int beyond = size - position - distance;
        if (beyond <= 0)
            continue;
        int child = sh_ring_ahead(ring, distance);
        struct sh_span span = {0, bytes};
        if (in_shares)
            span = sh_ring_shares(ring, bytes, child, beyond < distance ? beyond : distance);
        send_span(ring, child, filled, dest, source, bytes, span);
    }
    if (in_shares)
        allgather(ring, dest, source, bytes, sh_ring_shares(ring, bytes, ring->rank, 1), origin);
}

void sh_ring_copy_from_leader(struct sh_ring *ring, void *buffer, size_t bytes)
{
    sh_ring_sync(ring);
    if (ring->rank != 0)
        sh_comm_get(ring->comm, buffer, buffer, bytes, sh_ring_pe(ring, 0));
    sh_ring_sync(ring);
}
