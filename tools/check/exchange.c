/* A sender fills its slots at the receiver in turn. PEs always write to each other in pairs, and
 * each signature acknowledges those taken, so only threads ever make a sender wait for a slot. */
#include "tools/check/exchange.h"

#include "tools/record/area.h"
#include "tools/record/array.h"
#include "tools/record/job.h"

#include <pthread.h>

enum { SLOTS = 2 };

/* What one other PE sends to this one, on cache lines that no third PE writes. */
struct queue {
    struct slot {
        struct sh_signature signature;
        uint64_t number; /* from 1; written after the signature */
    } slots[SLOTS];
    uint64_t taken; /* written here, for that PE to read */
} __attribute__((aligned(64)));

struct peer {
    uint64_t sent, acknowledged, taken;
    struct sh_signature *unread; /* taken from the slots, oldest first */
    size_t unread_count, unread_capacity;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* never held while communicating */
static struct peer *peers;
static struct queue *from; /* in the area */

void sh_exchange_start(void)
{
    from = sh_area_take((size_t)sh_tools.npes, sizeof *from);
    peers = sh_alloc((size_t)sh_tools.npes, sizeof *peers);
}

void sh_exchange_stop(void)
{
    for (int pe = 0; pe < sh_tools.npes; pe++)
        free(peers[pe].unread);
    free(peers);
    peers = NULL;
}

/* The caller holds the lock. */
static void take_signatures(int pe)
{
    struct peer *peer = &peers[pe];
    struct queue *queue = &from[pe];
    for (;;) {
        const struct slot *slot = &queue->slots[(peer->taken + 1) % SLOTS];
        if (sh_area_read(&slot->number) != peer->taken + 1)
            return;
        peer->unread = sh_array_reserve(peer->unread, &peer->unread_capacity,
                                        peer->unread_count + 1, sizeof *peer->unread);
        peer->unread[peer->unread_count++] = slot->signature;
        if (slot->signature.acknowledged > peer->acknowledged)
            peer->acknowledged = slot->signature.acknowledged;
        /* Release: the sender may overwrite the slot once it sees this. */
        __atomic_store_n(&queue->taken, ++peer->taken, __ATOMIC_RELEASE);
    }
}

static void wait_for_slot(const char *routine, int pe, uint64_t number)
{
    uint64_t *taken = &from[sh_tools.me].taken;
    struct sh_wait wait = sh_wait_for(routine, pe);
    wait.unannounced = true;
    while (sh_tools.runtime->fetch_add(taken, 0, pe) + SLOTS < number) {
        pthread_mutex_lock(&lock);
        take_signatures(pe); /* as `pe` may be waiting here too */
        pthread_mutex_unlock(&lock);
        sh_tools.runtime->pause(&wait);
    }
}

void sh_exchange_send(const char *routine, int pe, struct sh_signature signature)
{
    struct peer *peer = &peers[pe];
    pthread_mutex_lock(&lock);
    uint64_t number = ++peer->sent;
    bool slot_is_free = number <= peer->acknowledged + SLOTS;
    signature.acknowledged = peer->taken;
    pthread_mutex_unlock(&lock);
    if (!slot_is_free)
        wait_for_slot(routine, pe, number); /* under no lock, as a pause may end the job */
    struct slot *slot = &from[sh_tools.me].slots[number % SLOTS];
    sh_tools.runtime->put_signal(&slot->signature, &signature, sizeof signature, &slot->number,
                                 number, pe);
}

static bool pick(struct peer *peer, const struct sh_signature *own, struct sh_signature *signature)
{
    for (size_t i = 0; i < peer->unread_count; i++) {
        *signature = peer->unread[i];
        if (signature->tag == own->tag || (!signature->threaded && !own->threaded)) {
            peer->unread_count--;
            memmove(&peer->unread[i], &peer->unread[i + 1],
                    (peer->unread_count - i) * sizeof *signature);
            return true;
        }
    }
    return false;
}

struct sh_signature sh_exchange_receive(const char *routine, int pe, const struct sh_signature *own)
{
    struct sh_signature signature;
    for (struct sh_wait wait = sh_wait_for(routine, pe);; sh_tools.runtime->pause(&wait)) {
        pthread_mutex_lock(&lock);
        take_signatures(pe);
        bool found = pick(&peers[pe], own, &signature);
        pthread_mutex_unlock(&lock);
        if (found)
            return signature;
    }
}

bool sh_exchange_peek(int pe, uint64_t tag, struct sh_signature *signature)
{
    const struct peer *peer = &peers[pe];
    bool found = false;
    pthread_mutex_lock(&lock);
    take_signatures(pe);
    for (size_t i = 0; i < peer->unread_count && !found; i++) {
        *signature = peer->unread[i];
        found = signature->tag == tag;
    }
    pthread_mutex_unlock(&lock);
    return found;
}
