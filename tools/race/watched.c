/* Relaxed: the program itself orders a change before the accesses that it matters to. */
#include "tools/race/watched.h"

#include <pthread.h>

struct sh_race_hooks sh_race_hooks;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct sh_range sh_watched_range(enum sh_watched which)
{
    const struct sh_watched_range *range = &sh_race_hooks.watched[which];
    uintptr_t start = __atomic_load_n(&range->start, __ATOMIC_RELAXED);
    return (struct sh_range){start, start + __atomic_load_n(&range->bytes, __ATOMIC_RELAXED)};
}

void sh_watch_also(enum sh_watched which, struct sh_range range)
{
    if (!sh_range_size(range))
        return;
    pthread_mutex_lock(&lock);
    struct sh_range old = sh_watched_range(which);
    if (sh_range_size(old))
        range = (struct sh_range){sh_min(old.start, range.start), sh_max(old.end, range.end)};
    __atomic_store_n(&sh_race_hooks.watched[which].bytes, sh_range_size(range), __ATOMIC_RELAXED);
    __atomic_store_n(&sh_race_hooks.watched[which].start, range.start, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
}

void sh_watch_none(enum sh_watched which)
{
    pthread_mutex_lock(&lock);
    __atomic_store_n(&sh_race_hooks.watched[which].bytes, 0, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
}
