#include "runtime/coll/tree.h"

#include "base/sleepers.h"
#include "base/wait.h"
#include "runtime/transfer.h"

/* One mismatch in 65,536 goes unnoticed, and the count of steps keeps 48 bits. */
enum { SIGNATURE_BITS = 16 };
#define NO_PLACE UINT64_MAX

/* A stamp is the step's number above the collective's signature. */
SH_INLINE uint64_t next_stamp(struct sh_comm *comm)
{
    return ++comm->steps << SIGNATURE_BITS | comm->signature;
}

SH_INLINE size_t parity_of(uint64_t stamp)
{
    return stamp >> SIGNATURE_BITS & 1;
}

static void send_remotely(const struct sh_link *link, uint64_t stamp, const void *value,
                          size_t bytes)
{
    size_t mailbox = link->outbox_offset + parity_of(stamp) * sizeof(struct sh_mailbox);
    struct sh_place payload = {SH_SEGMENT_CONTROL, mailbox + offsetof(struct sh_mailbox, payload)};
    struct sh_place signal = {SH_SEGMENT_CONTROL, mailbox + offsetof(struct sh_mailbox, stamp)};
    struct sh_atomic set = {.op = SH_ATOMIC_SET, .width = sizeof stamp, .value = stamp};
    sh_net_put_signal(sh_runtime_context.net, link->pe, payload, value, bytes, signal, set,
                      SH_NET_BLOCKING);
    sh_comm_push(link->pe);
}

SH_INLINE void send(const struct sh_link *link, uint64_t stamp, const void *value, size_t bytes)
{
    if (SH_UNLIKELY(!link->outbox)) {
        send_remotely(link, stamp, value, bytes);
        return;
    }
    struct sh_mailbox *mailbox = &link->outbox[parity_of(stamp)];
    if (bytes)
        sh_local_copy(mailbox->payload, value, bytes);
    sh_cpu_note_order_through_peers();
    /* Publishes the payload, the program's stores, and all that this PE has acquired. */
    __atomic_store_n(&mailbox->stamp, stamp, __ATOMIC_RELEASE);
    sh_wake(link->pe);
    /* While this step waits, so that the next one's store finds its line here. Not with a payload,
     * which a receiver reads only after the stamp: it would have to fetch the line back. */
    if (!bytes)
        sh_cpu_prefetch_for_write(&link->outbox[!parity_of(stamp)]);
}

SH_INLINE const void *receive(const struct sh_comm *comm, const struct sh_link *link,
                              uint64_t stamp)
{
    struct sh_mailbox *mailbox = &link->inbox[parity_of(stamp)];
    struct sh_wait wait = sh_wait_for(comm->routine, link->pe);
    uint64_t found;
    /* Pairs with the release in send. */
    while ((found = __atomic_load_n(&mailbox->stamp, __ATOMIC_ACQUIRE)) != stamp) {
        if (SH_UNLIKELY((found ^ stamp) >> SIGNATURE_BITS == 0))
            sh_die(comm->routine,
                   "PE %d is in a different collective, or passed a different count or root; "
                   "all members must make the same calls in the same order",
                   link->pe);
        sh_comm_pause(comm, &wait);
    }
    sh_cpu_note_order_through_peers();
    return mailbox->payload;
}

/* One step's arguments. With a constant 0 for `bytes`, all work on values compiles away. */
struct step {
    const struct sh_comm *comm;
    const struct sh_tree *tree;
    uint64_t stamp;
    size_t bytes;
    sh_kernel *kernel;
    struct sh_errand errand;
};

SH_INLINE void run_errand(struct step step)
{
    if (step.errand.run)
        step.errand.run(step.errand.argument);
}

/* Returns left op right, made in `room`. A NULL `left` stands for nothing so far. */
SH_INLINE const void *fold(struct step step, void *room, const void *left, const void *right)
{
    if (!step.bytes || !left)
        return right;
    step.kernel(room, left, right, step.bytes);
    return room;
}

/* The result is never `value` itself on a root, which goes on using it after other members may
 * have returned and written there. */
SH_INLINE const void *fold_subtree(struct step step, void *room, const void *value)
{
    if (step.bytes && step.tree->root_count && !step.tree->child_count)
        return memcpy(room, value, step.bytes);
    for (int i = 0; i < step.tree->child_count; i++)
        value = fold(step, room, value, receive(step.comm, &step.tree->children[i], step.stamp));
    return value;
}

/* Trades subtotals with the other roots, and folds those of the first `count`. */
SH_INLINE const void *fold_roots(struct step step, void *room, const void *subtotal, int count)
{
    const struct sh_tree *tree = step.tree;
    for (int i = 0; i < tree->root_count; i++)
        if (i != tree->root_rank)
            send(&tree->roots[i], step.stamp, subtotal, step.bytes);
    run_errand(step);
    const void *total = NULL;
    for (int i = 0; i < tree->root_count; i++) {
        const void *part =
            i == tree->root_rank ? subtotal : receive(step.comm, &tree->roots[i], step.stamp);
        if (i < count)
            total = fold(step, room, total, part);
    }
    return total;
}

SH_INLINE const void *ask_parent(struct step step, const void *subtotal)
{
    send(&step.tree->parent, step.stamp, subtotal, step.bytes);
    run_errand(step);
    return receive(step.comm, &step.tree->parent, step.stamp);
}

SH_INLINE void combine(struct sh_comm *comm, void *result, const void *value, size_t bytes,
                       sh_kernel *kernel, struct sh_errand errand)
{
    alignas(SH_CACHE_LINE) char below[SH_MAILBOX_BYTES], across[SH_MAILBOX_BYTES];
    const struct sh_tree *tree = &comm->by_node.tree;
    struct step step = {comm, tree, next_stamp(comm), bytes, kernel, errand};
    const void *subtotal = fold_subtree(step, below, value);
    const void *total = tree->root_count ? fold_roots(step, across, subtotal, tree->root_count)
                                         : ask_parent(step, subtotal);
    /* Backwards, because the remote children come last and have furthest to go. */
    for (int i = tree->child_count - 1; i >= 0; i--)
        send(&tree->children[i], step.stamp, bytes ? total : NULL, bytes);
    if (bytes && total)
        sh_local_copy(result, total, bytes);
}

void sh_tree_sync(struct sh_comm *comm)
{
    combine(comm, NULL, NULL, 0, NULL, SH_NO_ERRAND);
}

void sh_tree_combine(struct sh_comm *comm, void *result, const void *value, size_t bytes,
                     sh_kernel *kernel)
{
    if (bytes == sizeof(uint64_t)) /* the commonest, whose copies are then single moves */
        combine(comm, result, value, sizeof(uint64_t), kernel, SH_NO_ERRAND);
    else
        combine(comm, result, value, bytes, kernel, SH_NO_ERRAND);
}

/* Kernels for the runtime's own steps of one word, small enough to be inlined. */
static void larger_word(void *out, const void *left, const void *right, size_t bytes)
{
    uint64_t a = sh_word_read(left, bytes), b = sh_word_read(right, bytes);
    sh_word_write(out, bytes, a > b ? a : b);
}

static void common_place(void *out, const void *left, const void *right, size_t bytes)
{
    uint64_t a = sh_word_read(left, bytes), b = sh_word_read(right, bytes);
    sh_word_write(out, bytes, a == b ? a : NO_PLACE);
}

uint64_t sh_tree_max(struct sh_comm *comm, uint64_t word)
{
    combine(comm, &word, &word, sizeof word, larger_word, SH_NO_ERRAND);
    return word;
}

void sh_tree_scan(struct sh_comm *comm, void *result, const void *value, size_t bytes,
                  sh_kernel *kernel, bool inclusive)
{
    alignas(SH_CACHE_LINE) char below[SH_MAILBOX_BYTES], across[SH_MAILBOX_BYTES],
        own[SH_MAILBOX_BYTES], through[SH_MAILBOX_BYTES];
    memcpy(own, value, bytes); /* others may return and write there before its last use */
    const struct sh_tree *tree = &comm->by_run.tree;
    struct step step = {comm, tree, next_stamp(comm), bytes, kernel, SH_NO_ERRAND};
    const void *subtotal = fold_subtree(step, below, own);
    const void *before = tree->root_count ? fold_roots(step, across, subtotal, tree->root_rank)
                                          : ask_parent(step, subtotal);
    const void *through_me = fold(step, through, before, own);

    const void *running = through_me;
    for (int i = 0; i < tree->child_count; i++) {
        send(&tree->children[i], step.stamp, running, bytes);
        /* The child's subtotal is still in its mailbox. */
        running = fold(step, below, running, receive(comm, &tree->children[i], step.stamp));
    }
    if (inclusive || before)
        sh_local_copy(result, inclusive ? through_me : before, bytes);
    else
        memset(result, 0, bytes);
}

bool sh_tree_any_private(struct sh_comm *comm, const void *source, size_t bytes,
                         struct sh_errand errand)
{
    struct sh_place place;
    uint64_t word = NO_PLACE;
    if (sh_locate(source, bytes, &place))
        word = place.offset * SH_SEGMENT_COUNT + place.segment;
    combine(comm, &word, &word, sizeof word, common_place, errand);
    return word == NO_PLACE;
}
