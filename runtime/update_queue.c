/* A locked instruction per update would cost a third of the gain. So only the thread that created
 * a queue fills it, guarded by plain stores, and any other thread that must drain it pays for both
 * with membarrier. */
#include "runtime/update_queue.h"

#include "base/diag.h"
#include "base/sleepers.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* About as many misses as a core can have outstanding. */
enum { DEPTH = 32 };

struct update {
    void *word; /* NULL in an empty entry */
    uint64_t value;
    unsigned code;
    int pe;
};

struct sh_update_queue {
    const void *owner; /* NULL without membarrier, and then nothing is ever held back */
    atomic_bool owner_inside;
    atomic_bool guest_inside;
    atomic_bool holds_any;
    bool open;
    unsigned oldest;
    struct update updates[DEPTH];
};

/* Its address tells threads apart, with no call. */
static _Thread_local char this_thread __attribute__((tls_model("initial-exec")));

struct sh_update_queue *sh_update_queue_create(void)
{
    struct sh_update_queue *queue = sh_alloc(1, sizeof *queue);
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0) == 0)
        queue->owner = &this_thread;
    return queue;
}

SH_INLINE void leave(atomic_bool *inside)
{
    atomic_store_explicit(inside, false, memory_order_release);
}

SH_INLINE bool enter_as_owner(struct sh_update_queue *queue)
{
    if (SH_UNLIKELY(queue->owner != &this_thread))
        return false;
    atomic_store_explicit(&queue->owner_inside, true, memory_order_relaxed);
    /* The guest's membarrier makes this a full fence: either it sees our flag, or we see its. */
    atomic_signal_fence(memory_order_seq_cst);
    if (SH_LIKELY(!atomic_load_explicit(&queue->guest_inside, memory_order_acquire)))
        return true;
    leave(&queue->owner_inside);
    return false;
}

/* Returns the flag to leave by. The caller may hold the contexts' mutex, so this must not wait in
 * the usual way, which makes upcalls. Whoever is inside leaves within a few dozen updates. */
static atomic_bool *enter(struct sh_update_queue *queue)
{
    if (enter_as_owner(queue))
        return &queue->owner_inside;
    while (atomic_exchange(&queue->guest_inside, true))
        sched_yield();
    if (queue->owner)
        syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0);
    while (atomic_load_explicit(&queue->owner_inside, memory_order_acquire))
        sched_yield();
    return &queue->guest_inside;
}

SH_INLINE void apply(struct update update)
{
    if (SH_UNLIKELY(!update.word))
        return;
    /* The updates of histograms and hash tables, as one instruction each. */
    if (update.code == SH_ATOMIC_CODE(SH_ATOMIC_ADD, 8))
        sh_local_atomic64(update.word, SH_ATOMIC_ADD, update.value, 0);
    else if (update.code == SH_ATOMIC_CODE(SH_ATOMIC_XOR, 8))
        sh_local_atomic64(update.word, SH_ATOMIC_XOR, update.value, 0);
    else
        sh_local_atomic(update.word, sh_atomic_decode(update.code, update.value));
    if (sh_sleeper_has(update.pe, SH_WATCHES))
        sh_wake_sleeper(update.pe);
}

void sh_update_queue_add(void *word, uint64_t value, int pe, unsigned code,
                         struct sh_update_queue *queue)
{
    struct update update = {word, value, code, pe};
    if (SH_UNLIKELY(!enter_as_owner(queue))) {
        apply(update);
        return;
    }
    if (SH_LIKELY(queue->open)) {
        sh_cpu_prefetch_for_write(word);
        struct update *entry = &queue->updates[queue->oldest++ % DEPTH], newest = update;
        update = *entry;
        *entry = newest;
        atomic_store_explicit(&queue->holds_any, true, memory_order_relaxed);
    }
    apply(update);
    leave(&queue->owner_inside);
}

static void apply_all(struct sh_update_queue *queue)
{
    for (unsigned i = 0; i < DEPTH; i++) {
        struct update *entry = &queue->updates[(queue->oldest + i) % DEPTH];
        apply(*entry);
        entry->word = NULL;
    }
    /* Release: a drain that returns early on seeing this must come after those updates. */
    atomic_store_explicit(&queue->holds_any, false, memory_order_release);
}

void sh_update_queue_drain(struct sh_update_queue *queue)
{
    if (!atomic_load_explicit(&queue->holds_any, memory_order_acquire))
        return;
    atomic_bool *inside = enter(queue);
    apply_all(queue);
    leave(inside);
}

void sh_update_queue_set_open(struct sh_update_queue *queue, bool open)
{
    atomic_bool *inside = enter(queue);
    apply_all(queue);
    queue->open = open;
    leave(inside);
}
