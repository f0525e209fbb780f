#include "tools/race/outbox.h"

#include "tools/race/inbox.h"
#include "tools/record/array.h"
#include "tools/record/job.h"

#include <pthread.h>

enum { LARGEST_VISIT = 1 << 30 };

/* What this PE's ring at an owner was last told. */
struct receiver {
    uint64_t posted, room_until;
    uint64_t order, edition;
};

/* The notes of one call, which leave together. */
struct letter {
    int pe;
    size_t count;
    void *loop;
    struct sh_note notes[16];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct receiver *receivers;
static size_t posted_since_drain;

void sh_outbox_open(void)
{
    receivers = sh_alloc((size_t)sh_tools.npes, sizeof *receivers);
}

void sh_outbox_close(void)
{
    free(receivers);
}

static void await_room(struct receiver *receiver, int pe)
{
    struct sh_wait wait = sh_wait_for("--check-races", SH_WAIT_UNWATCHED);
    wait.unannounced = true;
    for (;; sh_tools.runtime->pause(&wait)) {
        uint64_t *taken = &sh_rings.heads[sh_tools.me].taken;
        receiver->room_until = sh_tools.runtime->fetch_add(taken, 0, pe) + sh_rings.length;
        if (receiver->posted < receiver->room_until)
            return;
        sh_inbox_drain(); /* as `pe` may be waiting here too */
    }
}

static void post(struct letter *letter)
{
    struct receiver *receiver = &receivers[letter->pe];
    for (size_t done = 0, count; done < letter->count; done += count) {
        if (receiver->posted == receiver->room_until)
            await_room(receiver, letter->pe);
        uint64_t end =
            sh_min(receiver->room_until, sh_round_up(receiver->posted + 1, sh_rings.length));
        count = sh_min(letter->count - done, end - receiver->posted);
        sh_tools.runtime->post_in_stream(sh_ring_note(sh_tools.me, receiver->posted),
                                         &letter->notes[done], count * sizeof *letter->notes,
                                         &sh_rings.heads[sh_tools.me].posted,
                                         receiver->posted + count, letter->pe);
        receiver->posted += count;
    }
    posted_since_drain += letter->count;
    letter->count = 0;
}

static struct sh_note *add(struct letter *letter, enum sh_note_kind kind)
{
    if (letter->count == SH_LENGTH(letter->notes))
        post(letter);
    struct sh_note *note = &letter->notes[letter->count++];
    *note = (struct sh_note){.kind = kind};
    return note;
}

static void begin(struct letter *letter, int pe)
{
    letter->pe = pe;
    letter->count = 0;
    letter->loop = sh_tools.runtime->hold_iterations();
    pthread_mutex_lock(&lock);
    uint64_t now = atomic_load(&sh_race_now); /* under the lock, so that it never falls in a ring */
    if (receivers[pe].order != now)
        receivers[pe].order = add(letter, SH_NOTE_ORDER)->order = now;
}

/* A PE that sends is likely being sent to, and draining here spares a thread's waking. */
static void end(struct letter *letter)
{
    post(letter);
    bool drains = posted_since_drain >= sh_rings.length / 4;
    if (drains)
        posted_since_drain = 0;
    pthread_mutex_unlock(&lock);
    sh_tools.runtime->release_iterations(letter->loop);
    if (drains)
        sh_inbox_drain();
}

static void add_clock(struct letter *letter, const struct sh_agent *agent)
{
    receivers[letter->pe].edition = agent->edition;
    add(letter, SH_NOTE_CLOCK);
    for (size_t i = 0; i < agent->clock.count; i++) {
        struct sh_entry entry = agent->clock.entries[i];
        struct sh_subject subject = sh_subject_of(entry.key);
        /* An owner has accesses for itself, and those of its own buffers for any target. */
        if (subject.kind < SH_KNOWS_COMPLETED || (int)subject.target == letter->pe ||
            (int)subject.pe == letter->pe)
            add(letter, SH_NOTE_ENTRY)->entry = entry;
    }
}

bool sh_outbox_visit(const struct sh_agent *agent, int owner, const struct sh_access *access,
                     enum sh_shadow_action action, struct sh_blocks blocks)
{
    size_t span = sh_times(blocks.count - 1, blocks.stride);
    struct sh_place place;
    if (!blocks.count || !blocks.bytes || __builtin_add_overflow(span, blocks.bytes, &span) ||
        !sh_tools.runtime->locate(blocks.start, span, &place))
        return false;
    /* So that the operation's cache miss passes while the note is written. */
    const struct sh_view *view = &sh_tools.runtime->space->peers[owner].view[place.segment];
    if (sh_view_holds(view, place.offset, 1) && sh_manners[access->deed.manner].writes)
        sh_cpu_prefetch_for_write(view->base + place.offset);
    struct letter letter;
    begin(&letter, owner);
    if (receivers[owner].edition != agent->edition)
        add_clock(&letter, agent);
    for (size_t block = 0; block < blocks.count; block++) {
        for (size_t done = 0; done < blocks.bytes; done += LARGEST_VISIT) {
            struct sh_note *note = add(&letter, SH_NOTE_VISIT);
            note->action = action;
            note->bytes = (uint32_t)sh_min(blocks.bytes - done, LARGEST_VISIT);
            note->visit.access = *access;
            note->visit.place = sh_tools_number_of(place) + block * blocks.stride + done;
        }
    }
    end(&letter);
    return true;
}

void sh_outbox_greet(int pe, struct sh_greeting greeting)
{
    struct letter letter;
    begin(&letter, pe);
    add(&letter, SH_NOTE_GREETING)->greeting = greeting;
    end(&letter);
    sh_tools.runtime->set(sh_rings.doorbell, 1, pe); /* which sends it now, and wakes `pe` */
}
