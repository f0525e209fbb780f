/* The rings are merged by Lamport time, so that an access is checked after all that came before it.
 * Those had arrived when its own note did, but perhaps only after their rings were last looked at.
 * So a note is taken only once all rings have been looked at again since it was first seen. */
#include "tools/race/inbox.h"

#include "tools/race/report.h"
#include "tools/record/area.h"
#include "tools/record/array.h"
#include "tools/record/job.h"

#include <pthread.h>

enum { PREFETCH_AHEAD = 12 };

struct sender {
    int pe;
    uint64_t taken, vetted, seen, goal;
    uint64_t order;
    struct sh_clock clock;
    struct sh_visit visit; /* the last, which the next note is likely to repeat */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sh_shadow *shadow;
static struct sender *senders, **active;
static size_t active_count;
static struct received_greeting {
    struct sh_greeting greeting;
    uint64_t order;
} * greetings;
static size_t greeting_count, greeting_capacity;

void sh_inbox_open(void)
{
    shadow = sh_shadow_create();
    senders = sh_alloc((size_t)sh_tools.npes, sizeof *senders);
    active = sh_alloc((size_t)sh_tools.npes, sizeof(struct sender *));
    for (int pe = 0; pe < sh_tools.npes; pe++)
        senders[pe].pe = pe;
}

void sh_inbox_close(void)
{
    for (int pe = 0; pe < sh_tools.npes; pe++)
        sh_clock_free(&senders[pe].clock);
    free(senders);
    free(active);
    sh_shadow_destroy(shadow);
    greeting_count = 0;
}

static void take_visit(struct sender *sender, const struct sh_note *note, struct sh_races *races)
{
    struct sh_visit *visit = &sender->visit;
    if (!visit->clock || visit->action != note->action ||
        memcmp(&visit->access, &note->visit.access, sizeof visit->access) != 0)
        *visit = (struct sh_visit){note->visit.access, note->action, .clock = &sender->clock};
    uintptr_t start = sh_tools_address(note->visit.place);
    sh_shadow_visit(shadow, visit, (struct sh_range){start, start + note->bytes}, races);
}

static void take(struct sender *sender, const struct sh_note *note, struct sh_races *races)
{
    switch ((enum sh_note_kind)note->kind) {
    case SH_NOTE_ORDER:
        sender->order = note->order;
        break;
    case SH_NOTE_CLOCK:
        sender->clock.count = 0;
        sender->visit.clock = NULL;
        break;
    case SH_NOTE_ENTRY:
        sh_clock_append(&sender->clock, note->entry);
        break;
    case SH_NOTE_VISIT:
        take_visit(sender, note, races);
        break;
    case SH_NOTE_GREETING:
        greetings =
            sh_array_reserve(greetings, &greeting_capacity, greeting_count + 1, sizeof *greetings);
        greetings[greeting_count++] = (struct received_greeting){note->greeting, sender->order};
        break;
    }
}

static uint64_t next_order(const struct sender *sender)
{
    const struct sh_note *note = sh_ring_note(sender->pe, sender->taken);
    return note->kind == SH_NOTE_ORDER ? note->order : sender->order;
}

static void prefetch(const struct sender *sender, unsigned ahead, bool is_near)
{
    const struct sh_note *note = sh_ring_note(sender->pe, sender->taken + ahead);
    if (sender->taken + ahead < sender->seen && note->kind == SH_NOTE_VISIT)
        sh_shadow_prefetch(shadow, sh_tools_address(note->visit.place), is_near);
}

static void take_up_to(struct sender *sender, uint64_t last_order, struct sh_races *races)
{
    for (; sender->taken < sender->vetted && next_order(sender) <= last_order; sender->taken++) {
        __builtin_prefetch(sh_ring_note(sender->pe, sender->taken + 4 * PREFETCH_AHEAD));
        prefetch(sender, 2 * PREFETCH_AHEAD, false);
        prefetch(sender, PREFETCH_AHEAD, true);
        take(sender, sh_ring_note(sender->pe, sender->taken), races);
    }
}

/* Returns how many notes wait. */
static size_t look(bool sets_goals)
{
    size_t waiting = 0;
    active_count = 0;
    for (struct sender *sender = senders; sender < senders + sh_tools.npes; sender++) {
        sender->vetted = sender->seen;
        sender->seen = sh_area_read(&sh_rings.heads[sender->pe].posted);
        if (sets_goals)
            sender->goal = sender->seen;
        if (sender->taken < sender->seen)
            active[active_count++] = sender;
        waiting += sender->seen - sender->taken;
    }
    return waiting;
}

/* Returns whether all goals are reached. If not, the rings need another look. */
static bool merge(struct sh_races *races)
{
    for (;;) {
        struct sender *first = NULL;
        uint64_t first_order = UINT64_MAX, second_order = UINT64_MAX;
        bool is_done = true;
        for (size_t i = 0; i < active_count; i++) {
            if (active[i]->taken == active[i]->seen)
                continue;
            is_done &= active[i]->taken >= active[i]->goal;
            uint64_t order = next_order(active[i]);
            second_order = sh_min(second_order, sh_max(order, first_order));
            first = order < first_order ? active[i] : first;
            first_order = sh_min(order, first_order);
        }
        if (is_done || first->taken == first->vetted)
            return is_done;
        take_up_to(first, second_order, races);
    }
}

static size_t drain(struct sh_races *races)
{
    size_t waiting = look(true);
    for (bool is_done = !waiting; !is_done;) {
        look(false);
        is_done = merge(races);
        for (size_t i = 0; i < active_count; i++) /* release: the sender may then overwrite them */
            __atomic_store_n(&sh_rings.heads[active[i]->pe].taken, active[i]->taken,
                             __ATOMIC_RELEASE);
    }
    return waiting;
}

static size_t lock_and_drain(struct sh_races *races)
{
    races->count = 0;
    pthread_mutex_lock(&lock);
    return drain(races);
}

static void unlock_and_report(const struct sh_races *races)
{
    pthread_mutex_unlock(&lock);
    sh_report_races(races);
}

size_t sh_inbox_drain(void)
{
    struct sh_races races;
    size_t count = lock_and_drain(&races);
    unlock_and_report(&races);
    return count;
}

void sh_inbox_visit(struct sh_visit *visit, struct sh_range bytes)
{
    struct sh_races races;
    lock_and_drain(&races);
    sh_shadow_visit(shadow, visit, bytes, &races);
    unlock_and_report(&races);
}

bool sh_inbox_take_greeting(uint64_t tag, struct sh_greeting *greeting, uint64_t *order)
{
    struct sh_races races;
    lock_and_drain(&races);
    size_t at = 0;
    while (at < greeting_count && greetings[at].greeting.tag != tag)
        at++;
    bool has_come = at < greeting_count;
    if (has_come) {
        *greeting = greetings[at].greeting;
        *order = greetings[at].order;
        greetings[at] = greetings[--greeting_count];
    }
    unlock_and_report(&races);
    return has_come;
}
