/* A ring that readers never hold up. Each lap starts with the join of all earlier clocks, and a
 * checksum tells a reader that it came too late. */
#include "tools/race/history.h"

#include "base/range.h"
#include "tools/record/area.h"
#include "tools/record/hash.h"
#include "tools/record/job.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    POSITION_SHIFT = 3,
    THREAD_SHIFT = 20,
    TIME_SHIFT = 28,
    IS_MARK = 4,
    LENGTH = 1 << 16,
    FIRST_READ = 16 /* most clocks need no second one */
};

union item {
    struct {
        uint32_t checksum, count;
        uint64_t order;
    } head;
    struct sh_entry entry;
};

/* In the area. */
static union item *items;
static uint64_t *lap_mark;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t used;
static struct sh_clock all_published;

size_t sh_history_bytes(void)
{
    return (LENGTH + FIRST_READ) * sizeof *items;
}

void sh_history_connect(void)
{
    items = sh_area_take(LENGTH + FIRST_READ, sizeof *items);
    lap_mark = sh_area_take(1, sizeof *lap_mark);
    used = 0;
}

static uint32_t checksum_of(uint64_t mark, const union item *published)
{
    uint64_t hash = sh_hash_mix(mark | SH_MARK_FLAGS, published->head.order);
    for (size_t i = 1; i <= published->head.count; i++)
        hash = sh_hash_mix(hash + published[i].entry.key, published[i].entry.time);
    return (uint32_t)(hash >> 32);
}

static uint64_t append(const struct sh_agent *agent, const struct sh_clock *clock)
{
    uint64_t mark = agent->time << TIME_SHIFT | (uint64_t)agent->number << THREAD_SHIFT |
                    used << POSITION_SHIFT | IS_MARK;
    union item *published = &items[used];
    published->head.count = (uint32_t)clock->count;
    published->head.order = atomic_load(&sh_race_now);
    for (size_t i = 0; i < clock->count; i++)
        published[1 + i].entry = clock->entries[i];
    published->head.checksum = checksum_of(mark, published);
    used += 1 + clock->count;
    return mark;
}

uint64_t sh_history_add(const struct sh_agent *agent, const struct sh_clock *clock)
{
    pthread_mutex_lock(&lock);
    size_t earlier_count = all_published.count;
    sh_clock_join(&all_published, clock->entries, clock->count);
    if (all_published.count != earlier_count)
        sh_clock_tidy(&all_published);
    bool fits = all_published.count + clock->count + 2 <= LENGTH;
    if (fits && used + 1 + clock->count > LENGTH) {
        used = 0;
        __atomic_store_n(lap_mark, append(agent, &all_published), __ATOMIC_RELEASE);
    }
    uint64_t mark = fits ? append(agent, clock) : 0;
    pthread_mutex_unlock(&lock);
    if (!fits)
        sh_tools.runtime->die("--check-races",
                              "the job has too many PEs and threads; try a smaller one");
    return mark;
}

/* Returns 0 if the clock has been overwritten. */
static uint64_t try_to_read(int pe, uint64_t mark, struct sh_clock *clock)
{
    size_t position = mark >> POSITION_SHIFT & (LENGTH - 1);
    union item first[FIRST_READ], *copy = first;
    sh_tools.runtime->get_in_stream(first, &items[position], sizeof first, pe);
    size_t length = 1 + (size_t)first->head.count;
    if (position + length > LENGTH)
        return 0;
    if (length > FIRST_READ) {
        copy = sh_alloc(length, sizeof *copy);
        sh_tools.runtime->get_in_stream(copy, &items[position], length * sizeof *copy, pe);
    }
    bool is_whole =
        copy->head.count == length - 1 && copy->head.checksum == checksum_of(mark, copy);
    uint64_t order = is_whole ? copy->head.order : 0;
    if (is_whole)
        sh_clock_join(clock, &copy[1].entry, length - 1);
    if (copy != first)
        free(copy);
    return order;
}

uint64_t sh_history_read(int pe, uint64_t mark, struct sh_clock *clock)
{
    uint64_t order;
    while (!(order = try_to_read(pe, mark, clock)) && mark) /* there is none in the first lap */
        mark = sh_tools.runtime->fetch_add(lap_mark, 0, pe);
    return order;
}

bool sh_mark_is_known(int pe, uint64_t mark, const struct sh_clock *clock)
{
    struct sh_subject thread = {.pe = (unsigned)pe,
                                .thread = mark >> THREAD_SHIFT & (SH_RACE_THREADS - 1)};
    uint64_t known = sh_clock_time(clock, thread);
    return known && (int64_t)((known - (mark >> TIME_SHIFT)) << TIME_SHIFT) >= 0;
}
