#include "tools/hang/stuck.h"

#include "base/machine.h"
#include "base/range.h"
#include "base/settings.h"
#include "tools/record/polls.h"

#include <time.h>

enum { NS_PER_SECOND = 1000000000, WORK_BETWEEN_POLLS_NS = 100000 };

/* A clock that all but stands still while the process is suspended, which is no hang. */
static uint64_t running_time_ns(uint64_t longest_tick_ns)
{
    static uint64_t total_ns, last_ns;
    uint64_t now_ns = sh_now_ns();
    total_ns += sh_min(now_ns - last_ns, longest_tick_ns);
    last_ns = now_ns;
    return total_ns;
}

static bool has_lasted(uint64_t since_ns, uint64_t now_ns, double share)
{
    return (double)(now_ns - since_ns) >= share * sh_settings.hang_timeout * NS_PER_SECOND;
}

static uint64_t cpu_time_ns(const struct sh_thread *thread)
{
    struct timespec time = {0};
    clock_gettime(thread->cpu_clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* A thread that computes, and asks now and then whether to stop, is not waiting. */
static bool has_worked(const struct sh_thread *thread)
{
    const struct sh_watched_polls *seen = &thread->seen_polls;
    uint64_t polls = seen->repeats - seen->first_repeats;
    return seen->ticks_outside > seen->ticks_inside &&
           cpu_time_ns(thread) - seen->cpu_ns > polls * WORK_BETWEEN_POLLS_NS;
}

static bool polls_in_vain(struct sh_thread *thread, uint64_t now_ns)
{
    struct sh_watched_polls *seen = &thread->seen_polls;
    uint64_t first_steps = thread->polls.first_steps, repeats = thread->polls.repeats;
    if (!sh_polls_are_repeating(thread)) {
        seen->first_steps = 0;
        thread->polled_lately = false;
        return false;
    }
    if (first_steps == seen->first_steps) {
        if (repeats != seen->repeats)
            seen->polled_at_ns = now_ns;
        seen->repeats = repeats;
        thread->polled_lately = !has_lasted(seen->polled_at_ns, now_ns, 0.5);
        ++*(thread->steps & 1 ? &seen->ticks_inside : &seen->ticks_outside);
        /* Up to the last poll, as the loop may have given up since. */
        if (!has_lasted(seen->since_ns, thread->polled_lately ? seen->polled_at_ns : now_ns, 1))
            return false;
        if (thread->polled_lately && !has_worked(thread))
            return true;
    }
    *seen = (struct sh_watched_polls){.first_steps = first_steps,
                                      .first_repeats = repeats,
                                      .repeats = repeats,
                                      .since_ns = now_ns,
                                      .polled_at_ns = now_ns,
                                      .cpu_ns = cpu_time_ns(thread)};
    return false;
}

static bool is_blocked(struct sh_thread *thread, uint64_t now_ns)
{
    uint64_t steps = atomic_load_explicit(&thread->steps, memory_order_relaxed);
    if (steps == thread->seen_steps)
        return steps & 1 && has_lasted(thread->seen_at_ns, now_ns, 1);
    thread->seen_steps = steps;
    thread->seen_at_ns = now_ns;
    return false;
}

const struct sh_thread *sh_find_stuck_thread(uint64_t longest_tick_ns)
{
    if (sh_settings.hang_timeout <= 0)
        return NULL;
    uint64_t now_ns = running_time_ns(longest_tick_ns);
    const struct sh_thread *stuck = NULL;
    for (struct sh_thread *thread = sh_threads_first(); thread; thread = thread->next)
        if (is_blocked(thread, now_ns) || polls_in_vain(thread, now_ns))
            stuck = thread;
    return stuck;
}
