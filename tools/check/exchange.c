/* A sender fills its slots at the addressee in turn. PEs always write to each other in pairs, and
 * each letter acknowledges those taken, so only threads ever make a sender wait for a slot. */
#include "tools/check/exchange.h"

#include "tools/record/area.h"
#include "tools/record/array.h"
#include "tools/record/job.h"

#include <pthread.h>

struct correspondent {
    pthread_mutex_t sending; /* orders this PE's threads' writes to the slots */
    uint64_t sent, acknowledged, taken;
    struct sh_letter *unread; /* taken from the slots, oldest first */
    size_t unread_count, unread_capacity;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* never held while communicating */
static struct correspondent *correspondents;

void sh_mail_start(void)
{
    correspondents = sh_alloc((size_t)sh_session.npes, sizeof *correspondents);
    for (int pe = 0; pe < sh_session.npes; pe++)
        pthread_mutex_init(&correspondents[pe].sending, NULL);
}

void sh_mail_stop(void)
{
    for (int pe = 0; pe < sh_session.npes; pe++)
        free(correspondents[pe].unread);
    free(correspondents);
    correspondents = NULL;
}

/* The caller holds the lock. */
static void take_letters(int pe)
{
    struct correspondent *peer = &correspondents[pe];
    struct sh_inbox *inbox = &sh_area->from[pe];
    for (;;) {
        const struct sh_mail_slot *slot = &inbox->slots[(peer->taken + 1) % SH_MAIL_SLOTS];
        if (sh_area_read(&slot->number) != peer->taken + 1)
            return;
        peer->unread = sh_array_reserve(peer->unread, &peer->unread_capacity,
                                        peer->unread_count + 1, sizeof *peer->unread);
        peer->unread[peer->unread_count++] = slot->letter;
        if (slot->letter.acknowledged > peer->acknowledged)
            peer->acknowledged = slot->letter.acknowledged;
        /* Release: the sender may overwrite the slot once it sees this. */
        __atomic_store_n(&inbox->letters_taken, ++peer->taken, __ATOMIC_RELEASE);
    }
}

static void wait_for_slot(const char *routine, int pe, uint64_t number)
{
    uint64_t *taken = &sh_area->from[sh_session.me].letters_taken;
    struct sh_wait wait = sh_wait_for(routine, pe);
    while (sh_session.runtime->fetch_add(taken, 0, pe) + SH_MAIL_SLOTS < number) {
        pthread_mutex_lock(&lock);
        take_letters(pe); /* as `pe` may be waiting here too */
        pthread_mutex_unlock(&lock);
        sh_session.runtime->pause(&wait);
    }
}

void sh_mail_send(const char *routine, int pe, struct sh_letter letter)
{
    struct correspondent *peer = &correspondents[pe];
    pthread_mutex_lock(&peer->sending);
    pthread_mutex_lock(&lock);
    uint64_t number = ++peer->sent;
    bool slot_is_free = number <= peer->acknowledged + SH_MAIL_SLOTS;
    letter.acknowledged = peer->taken;
    pthread_mutex_unlock(&lock);
    if (!slot_is_free)
        wait_for_slot(routine, pe, number);
    struct sh_mail_slot *slot = &sh_area->from[sh_session.me].slots[number % SH_MAIL_SLOTS];
    sh_session.runtime->put_signal(&slot->letter, &letter, sizeof letter, &slot->number, number,
                                   pe);
    pthread_mutex_unlock(&peer->sending);
}

static bool pick(struct correspondent *peer, const struct sh_letter *own, struct sh_letter *letter)
{
    for (size_t i = 0; i < peer->unread_count; i++) {
        *letter = peer->unread[i];
        if (letter->topic == own->topic || (!letter->threaded && !own->threaded)) {
            peer->unread_count--;
            memmove(&peer->unread[i], &peer->unread[i + 1],
                    (peer->unread_count - i) * sizeof *letter);
            return true;
        }
    }
    return false;
}

struct sh_letter sh_mail_receive(const char *routine, int pe, const struct sh_letter *own)
{
    struct sh_letter letter;
    for (struct sh_wait wait = sh_wait_for(routine, pe);; sh_session.runtime->pause(&wait)) {
        pthread_mutex_lock(&lock);
        take_letters(pe);
        bool found = pick(&correspondents[pe], own, &letter);
        pthread_mutex_unlock(&lock);
        if (found)
            return letter;
    }
}
