#include "tools/race/clock.h"

#include "base/range.h"
#include "tools/record/array.h"
#include "tools/record/job.h"

enum { SPARE_ENTRIES = 2048, ENTRIES_PER_PE = 8 };

static size_t position_of(const struct sh_clock *clock, uint64_t key)
{
    size_t low = 0, high = clock->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (clock->entries[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t sh_clock_time(const struct sh_clock *clock, struct sh_subject subject)
{
    uint64_t key = sh_key_of(subject);
    size_t at = position_of(clock, key);
    return at < clock->count && clock->entries[at].key == key ? clock->entries[at].time : 0;
}

static void reserve(struct sh_clock *clock, size_t count)
{
    clock->entries =
        sh_array_reserve(clock->entries, &clock->capacity, count, sizeof *clock->entries);
}

void sh_clock_append(struct sh_clock *clock, struct sh_entry entry)
{
    reserve(clock, clock->count + 1);
    clock->entries[clock->count++] = entry;
}

void sh_clock_copy_without_fences(struct sh_clock *copy, const struct sh_clock *clock)
{
    copy->count = 0;
    for (size_t i = 0; i < clock->count; i++)
        if (sh_subject_of(clock->entries[i].key).kind != SH_KNOWS_FENCED)
            sh_clock_append(copy, clock->entries[i]);
}

bool sh_clock_raise(struct sh_clock *clock, struct sh_subject subject, uint64_t time)
{
    return sh_clock_join(clock, &(struct sh_entry){sh_key_of(subject), time}, 1);
}

/* Raises the entries that it has, and then merges in the others from the end. */
bool sh_clock_join(struct sh_clock *clock, const struct sh_entry *entries, size_t count)
{
    size_t lacking = 0;
    bool has_learnt = false;
    for (size_t i = 0, at = count ? position_of(clock, entries->key) : 0; i < count; i++) {
        while (at < clock->count && clock->entries[at].key < entries[i].key)
            at++;
        if (at == clock->count || clock->entries[at].key != entries[i].key) {
            lacking++;
        } else if (clock->entries[at].time < entries[i].time) {
            clock->entries[at].time = entries[i].time;
            has_learnt = true;
        }
    }
    if (!lacking)
        return has_learnt;
    reserve(clock, clock->count + lacking);
    size_t own = clock->count, end = clock->count += lacking;
    while (end > own) {
        bool takes_own = own && clock->entries[own - 1].key >= entries[count - 1].key;
        count -= !takes_own || clock->entries[own - 1].key == entries[count - 1].key;
        clock->entries[--end] = takes_own ? clock->entries[--own] : entries[count];
    }
    return true;
}

static void generalise(struct sh_clock *clock)
{
    size_t kept = 0;
    for (size_t i = 0; i < clock->count; i++) {
        struct sh_entry entry = clock->entries[i];
        struct sh_subject subject = sh_subject_of(entry.key);
        if (subject.kind != SH_KNOWS_THREAD)
            entry.key =
                sh_key_of((struct sh_subject){subject.pe, subject.thread, .kind = SH_KNOWS_ALL});
        if (kept && clock->entries[kept - 1].key == entry.key)
            clock->entries[kept - 1].time = sh_max(clock->entries[kept - 1].time, entry.time);
        else
            clock->entries[kept++] = entry;
    }
    clock->count = kept;
}

void sh_clock_tidy(struct sh_clock *clock)
{
    size_t kept = 0;
    struct sh_entry quiet = {0}; /* it sorts just before the rest of its context's */
    for (size_t i = 0; i < clock->count; i++) {
        struct sh_entry entry = clock->entries[i];
        struct sh_subject subject = sh_subject_of(entry.key);
        struct sh_subject context = {subject.pe, subject.thread, subject.context,
                                     .kind = SH_KNOWS_QUIET};
        if (subject.kind == SH_KNOWS_QUIET)
            quiet = entry;
        if (subject.kind <= SH_KNOWS_QUIET || quiet.key != sh_key_of(context) ||
            entry.time > quiet.time)
            clock->entries[kept++] = entry;
    }
    clock->count = kept;
    if (kept > SPARE_ENTRIES + ENTRIES_PER_PE * (size_t)sh_tools.npes)
        generalise(clock);
}

void sh_clock_free(struct sh_clock *clock)
{
    free(clock->entries);
    *clock = (struct sh_clock){0};
}
