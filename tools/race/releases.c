/* The owner has a row for each slot, with a mark from each PE for all that it has released there. A
 * plain mark stands for no more than what its thread knew, so whoever knows that thread's time has
 * no need to read it, and it serves for every word until the thread does something new. */
#include "tools/race/releases.h"

#include "base/range.h"
#include "tools/race/history.h"
#include "tools/record/area.h"
#include "tools/record/array.h"
#include "tools/record/hash.h"
#include "tools/record/job.h"

#include <pthread.h>

/* A word's place within a group keeps the fields of an array of structures apart. The number of
 * groups is a prime, since flags often lie a power of two apart. */
enum { GROUP = 4, GROUPS = 251 };

static uint64_t *rows; /* in the area */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sent_mark {
    uint64_t mark, time;
    unsigned context;
} * *sent; /* by owner, and then by slot */
static struct sh_clock scratch;

size_t sh_releases_bytes(int npes)
{
    return SH_RACE_SLOTS * (size_t)npes * sizeof *rows;
}

void sh_releases_connect(void)
{
    rows = sh_area_take(SH_RACE_SLOTS * (size_t)sh_tools.npes, sizeof *rows);
    sent = sh_alloc((size_t)sh_tools.npes, sizeof(struct sent_mark *));
}

void sh_releases_close(void)
{
    for (int pe = 0; pe < sh_tools.npes; pe++)
        free(sent[pe]);
    free(sent);
}

unsigned sh_slot_of(const volatile void *word)
{
    uint64_t number = sh_tools_place((const void *)word) / sizeof(int);
    return (unsigned)(number / GROUP % GROUPS * GROUP + number % GROUP);
}

static uint64_t *row_of(unsigned slot)
{
    return &rows[slot * (size_t)sh_tools.npes];
}

/* Fills `scratch` with what the sight of the write proves. Returns whether that is more than the
 * agent knows: it is, if the write follows a fence or a payload. */
static bool work_out_proof(const struct sh_agent *agent, struct sh_release release)
{
    const struct sh_clock *clock = &agent->clock;
    bool is_more = release.has_payload;
    sh_clock_copy_without_fences(&scratch, clock);
    for (size_t i = 0; i < clock->count; i++) {
        struct sh_subject subject = sh_subject_of(clock->entries[i].key);
        if (subject.kind != SH_KNOWS_FENCED || subject.context != release.context)
            continue;
        subject.kind = SH_KNOWS_DELIVERED;
        subject.target = (unsigned)release.owner;
        is_more |= sh_clock_raise(&scratch, subject, clock->entries[i].time);
    }
    if (release.has_payload)
        sh_clock_raise(&scratch,
                       (struct sh_subject){(unsigned)sh_tools.me, agent->number, release.context,
                                           SH_KNOWS_SIGNALLED, (unsigned)release.owner,
                                           release.slot},
                       agent->time);
    return is_more;
}

static bool is_needless(int pe, uint64_t mark, const struct sh_clock *clock)
{
    return !mark || (mark & SH_MARK_IS_PLAIN && sh_mark_is_known(pe, mark, clock));
}

/* The new mark has to stand for the earlier one too. */
static uint64_t make_mark(struct sh_agent *agent, struct sh_release release, uint64_t earlier)
{
    bool is_plain = !work_out_proof(agent, release);
    if (!is_needless(sh_tools.me, earlier, &agent->clock)) {
        size_t count = scratch.count;
        sh_history_read(sh_tools.me, earlier, &scratch);
        if (scratch.count != count)
            sh_clock_tidy(&scratch);
        is_plain = false;
    }
    if (!is_plain)
        return sh_history_add(agent, &scratch);
    if (!agent->plain_mark)
        agent->plain_mark = sh_history_add(agent, &scratch) | SH_MARK_IS_PLAIN;
    return agent->plain_mark;
}

void sh_release(struct sh_agent *agent, struct sh_release release)
{
    sh_agent_publish(agent);
    uint64_t flag = release.is_unfinished ? SH_MARK_HAS_UNFINISHED : 0;
    pthread_mutex_lock(&lock);
    if (!sent[release.owner])
        sent[release.owner] = sh_alloc(SH_RACE_SLOTS, sizeof **sent);
    struct sent_mark *last = &sent[release.owner][release.slot];
    if (last->time != agent->time || last->context != release.context || flag & ~last->mark ||
        release.has_payload) {
        void *loop = sh_tools.runtime->hold_iterations();
        flag |= last->mark & SH_MARK_HAS_UNFINISHED;
        *last = (struct sent_mark){make_mark(agent, release, last->mark) | flag, agent->time,
                                   release.context};
        sh_tools.runtime->post_in_stream(NULL, NULL, 0, &row_of(release.slot)[sh_tools.me],
                                         last->mark, release.owner);
        sh_tools.runtime->release_iterations(loop);
    }
    pthread_mutex_unlock(&lock);
    if (release.has_payload) /* the next put with that signal is not proved by this one */
        sh_agent_tick(agent, 0);
}

static void acquire_mark(struct sh_agent *agent, int pe, uint64_t mark)
{
    uint64_t hash = sh_hash_mix((uint64_t)pe, mark);
    uint64_t *joined = &agent->joined_marks[hash % SH_LENGTH(agent->joined_marks)];
    if (is_needless(pe, mark, &agent->clock) || *joined == hash)
        return;
    struct sh_clock clock = {0};
    uint64_t order = sh_history_read(pe, mark, &clock);
    sh_agent_learn(agent, clock.entries, clock.count, order);
    sh_clock_free(&clock);
    *joined = hash;
}

bool sh_acquire(struct sh_agent *agent, int owner, unsigned slot)
{
    uint64_t short_row[64];
    size_t npes = (size_t)sh_tools.npes, latest = 0;
    uint64_t *row = npes <= SH_LENGTH(short_row) ? short_row : sh_alloc(npes, sizeof *row),
             flags = 0;
    sh_tools.runtime->get_in_stream(row, row_of(slot), npes * sizeof *row, owner);
    for (size_t pe = 0; pe < npes; pe++) {
        flags |= row[pe];
        latest = row[pe] > row[latest] ? pe : latest;
    }
    acquire_mark(agent, (int)latest, row[latest]); /* at a lock, it makes all the others needless */
    for (size_t pe = 0; pe < npes; pe++)
        acquire_mark(agent, (int)pe, row[pe]);
    if (row != short_row)
        free(row);
    return flags & SH_MARK_HAS_UNFINISHED;
}
