/* Senders tell receivers their sizes, receivers answer with an address for each parcel, and senders
 * put. Nothing travels for an empty parcel, and the network batches what is small. */
#include "runtime/coll/alltoallv.h"

#include "runtime/coll/subcomm.h"
#include "runtime/coll/tree.h"
#include "runtime/transfer.h"

#include <stdlib.h>

enum {
    MAILBOX_WORDS = SH_MAILBOX_BYTES / sizeof(uint64_t),
    /* The members from which one pass brings a word. Passes alternate between two halves of the
     * signals, so that a half is cleared before the step after which it is written again. */
    PASS_WORDS = SH_SIGNAL_ROWS * SH_SIGNAL_ROUNDS / 2
};

struct exchange {
    struct sh_subcomm members;
    size_t passes;
    uint64_t *told, *heard; /* a word for each member */
};

/* Keeps even the first put to each node for its batch. Other threads on the runtime's context lose
 * nothing by that, because they push or await all that they send. */
static void hold_puts(void)
{
    if (sh_runtime_context.net)
        sh_net_context_session(sh_runtime_context.net, true, SIZE_MAX);
}

static void complete_puts(void)
{
    if (sh_runtime_context.net)
        sh_net_context_session(sh_runtime_context.net, false, SIZE_MAX);
    sh_drain(&sh_runtime_context);
}

static bool fits_mailbox(size_t members)
{
    return members * members < MAILBOX_WORDS;
}

static bool trade_in_mailbox(struct exchange *exchange, bool objection)
{
    uint64_t matrix[MAILBOX_WORDS] = {0}; /* a row for each sender, and then the objections */
    size_t size = (size_t)exchange->members.pes.size, rank = (size_t)exchange->members.rank;
    memcpy(&matrix[rank * size], exchange->told, size * sizeof *matrix);
    matrix[size * size] = objection;
    sh_tree_merge(exchange->members.comm, matrix, (size * size + 1) * sizeof *matrix);
    for (size_t sender = 0; sender < size; sender++)
        exchange->heard[sender] = matrix[sender * size + rank];
    return matrix[size * size];
}

static uint64_t *landing(const struct exchange *exchange, int index)
{
    size_t word = exchange->passes % 2 * PASS_WORDS + (size_t)index;
    sh_signal_row *rows = exchange->members.comm->scratch->signals;
    return &rows[word / SH_SIGNAL_ROUNDS][word % SH_SIGNAL_ROUNDS];
}

/* With the `count` members from `distance` ranks away. They are consecutive, so that those of a
 * node share a batch. */
static bool trade_in_pass(struct exchange *exchange, int distance, int count, bool objection)
{
    const struct sh_subcomm *members = &exchange->members;
    hold_puts();
    for (int i = 0; i < count; i++) {
        int receiver = sh_subcomm_ahead(members, distance + i);
        if (exchange->told[receiver])
            sh_put_scalar(members->comm->routine, &sh_runtime_context, landing(exchange, i),
                          &exchange->told[receiver], sizeof(uint64_t),
                          sh_subcomm_pe(members, receiver));
    }
    complete_puts();
    objection = sh_tree_max(members->comm, objection);
    /* That step has acquired the words, and the next one releases their clearing. */
    for (int i = 0; i < count; i++)
        exchange->heard[sh_subcomm_ahead(members, -distance - i)] =
            __atomic_exchange_n(landing(exchange, i), 0, __ATOMIC_RELAXED);
    exchange->passes++;
    return objection;
}

/* Each member hears what the others have told it. Returns whether any objects. */
static bool trade_words(struct exchange *exchange, bool objection)
{
    int size = exchange->members.pes.size, rank = exchange->members.rank;
    if (fits_mailbox((size_t)size))
        return trade_in_mailbox(exchange, objection);
    if (!exchange->passes) /* the previous collective may still be clearing its signals */
        sh_tree_sync(exchange->members.comm);
    exchange->heard[rank] = exchange->told[rank];
    for (int distance = 1; distance < size; distance += PASS_WORDS) {
        int count = size - distance < PASS_WORDS ? size - distance : PASS_WORDS;
        objection = trade_in_pass(exchange, distance, count, objection);
    }
    return objection;
}

/* A symmetric address as a word that means the same on every PE, and is never 0. */
static uint64_t word_for(struct sh_place place, size_t offset)
{
    return (place.offset + offset) * SH_SEGMENT_COUNT + place.segment + 1;
}

static char *address_in(uint64_t word)
{
    return sh_space.own[(word - 1) % SH_SEGMENT_COUNT].base + (word - 1) / SH_SEGMENT_COUNT;
}

/* Turns the sizes heard into addresses to tell. False if they do not all fit. */
static bool allot_room(struct exchange *exchange, struct sh_place dest, size_t capacity)
{
    size_t used = 0;
    for (int sender = 0; sender < exchange->members.pes.size; sender++) {
        size_t bytes = exchange->heard[sender];
        if (bytes > capacity - used)
            return false;
        exchange->told[sender] = bytes ? word_for(dest, used) : 0;
        used += bytes;
    }
    return true;
}

/* `starts` has a further entry for the last parcel's end. Each member begins with its successor, so
 * that no PE is everyone's target at once. */
static void put_parcels(struct exchange *exchange, const char *source, const uint64_t *starts)
{
    struct sh_subcomm *members = &exchange->members;
    hold_puts();
    for (int distance = 1; distance <= members->pes.size; distance++) {
        int rank = sh_subcomm_ahead(members, distance % members->pes.size);
        size_t bytes = starts[rank + 1] - starts[rank];
        if (bytes)
            sh_put(members->comm->routine, &sh_runtime_context, address_in(exchange->heard[rank]),
                   source + starts[rank], bytes, sh_subcomm_pe(members, rank), SH_NET_NONBLOCKING);
    }
    complete_puts();
    sh_tree_sync(members->comm);
}

static void find_starts(const char *routine, uint64_t *starts, const size_t *sent, size_t members)
{
    for (size_t i = 0; i < members; i++) {
        if (sent[i] > PTRDIFF_MAX - starts[i])
            sh_die(routine,
                   "sent_bytes[%zu] is %zu, which takes the parcels beyond all memory; give each "
                   "of the team's %zu PEs a size in bytes",
                   i, sent[i], members);
        starts[i + 1] = starts[i] + sent[i];
    }
}

struct buffer {
    const char *name;
    const void *start;
    size_t bytes;
};

static void require_apart(const char *routine, struct buffer a, struct buffer b)
{
    uintptr_t distance = (uintptr_t)b.start - (uintptr_t)a.start;
    if (a.bytes && b.bytes && (distance < a.bytes || -distance < b.bytes))
        sh_die(routine, "%s (%zu bytes at %p) and %s (%zu bytes at %p) overlap; separate them",
               a.name, a.bytes, a.start, b.name, b.bytes, b.start);
}

bool sh_alltoallv(const char *routine, struct sh_comm *comm, void *dest, size_t capacity,
                  size_t *received, const void *source, const size_t *sent)
{
    size_t members = (size_t)comm->members.pes.size;
    if (!sent || !received)
        sh_die(routine, "%s is NULL; pass an array with an element for each of the team's %zu PEs",
               sent ? "received_bytes" : "sent_bytes", members);
    sh_refuse_device(routine, "sent_bytes", sent);
    sh_refuse_device(routine, "received_bytes", received);
    sh_refuse_device(routine, "source", source);
    struct sh_place place = {0};
    if (capacity)
        place = sh_require_symmetric(routine, dest, capacity);
    uint64_t *words = sh_alloc(3 * members + 1, sizeof *words), *starts = words + 2 * members;
    find_starts(routine, starts, sent, members);
    if (!source && starts[members])
        sh_die(routine, "source is NULL, but sent_bytes add up to %zu; pass the parcels",
               (size_t)starts[members]);
    struct buffer inbox = {"dest", dest, capacity}, outbox = {"source", source, starts[members]};
    struct buffer sizes = {"received_bytes", received, members * sizeof *received};
    require_apart(routine, inbox, outbox);
    require_apart(routine, inbox, sizes);
    require_apart(routine, outbox, sizes);

    sh_comm_begin(comm, routine, SH_COLLECTIVE_ALLTOALLV, 0);
    struct exchange exchange = {
        .members = sh_subcomm_of_members(comm), .told = words, .heard = words + members};
    for (size_t i = 0; i < members; i++)
        exchange.told[i] = sent[i];
    trade_words(&exchange, false);
    for (size_t i = 0; i < members; i++)
        received[i] = exchange.heard[i];
    bool all_fit = !trade_words(&exchange, !allot_room(&exchange, place, capacity));
    if (all_fit)
        put_parcels(&exchange, source, starts);
    free(words);
    return all_fit;
}
