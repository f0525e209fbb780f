#include "base/polling.h"

#include "base/machine.h"

#include <sched.h>

enum {
    FAILED_TESTS_PER_YIELD = 16,
    READS_PER_YIELD = 1024, /* a few microseconds; a loop over more words is not seen to poll */
    REPEATS_PER_YIELD = 16, /* so that passes over a small table seldom pay for one */
    READS_PER_POLL = 64,    /* of the network, which takes about as long as they do */
    LONGEST_KEEP_NS = 2000000
};

/* Reads come in windows, and the last of each is the next one's sample. So a loop over several
 * flags is seen too. */
struct window {
    uint64_t sample;
    unsigned reads, repeats;
};

SH_INLINE uint64_t hash_of(const void *address, uint64_t value)
{
    return (uintptr_t)address ^ (value << 32 | value >> 32);
}

/* At the end of a window, returns how often its sample recurred, and otherwise -1. */
SH_INLINE int note_read(struct window *window, unsigned length, const void *address, uint64_t value)
{
    uint64_t read = hash_of(address, value);
    if (SH_UNLIKELY(read == window->sample))
        window->repeats++;
    if (SH_LIKELY(++window->reads < length))
        return -1;
    int repeats = (int)window->repeats;
    *window = (struct window){.sample = read};
    return repeats;
}

/* The thread may be working after all, on a value that it reads again and again. So if a yield has
 * lost it a slice, it keeps the CPU for a part of that. The part is small enough to die away among
 * PEs that all poll. */
static void give_way(void)
{
    static _Thread_local uint64_t keep_until_ns;
    uint64_t now = sh_now_ns();
    if (now < keep_until_ns)
        return;
    sched_yield();
    uint64_t back = sh_now_ns(), away_ns = back - now;
    if (away_ns > sh_wait_load.slow_yield_ns)
        keep_until_ns = back + sh_min(away_ns / (2 * sh_wait_load.pes_per_cpu), LONGEST_KEEP_NS);
}

__attribute__((noinline)) static uint64_t end_window(int repeats, uint64_t value)
{
    static _Thread_local int unbroken_repeats;
    unbroken_repeats = repeats ? unbroken_repeats + repeats : 0;
    if (unbroken_repeats >= REPEATS_PER_YIELD && sh_wait_crowded) {
        unbroken_repeats = 0;
        give_way();
    }
    return value;
}

void sh_polling_give_way(bool blocked)
{
    static _Thread_local unsigned failures;
    if (!sh_wait_serve_network(blocked) && sh_wait_crowded &&
        ++failures % FAILED_TESTS_PER_YIELD == 0)
        sched_yield();
}

void sh_polling_after_failed_test(void)
{
    if (sh_in_iteration())
        sh_iteration_poll();
    else
        sh_polling_give_way(false);
}

__attribute__((noinline)) static uint64_t let_others_run(uint64_t value)
{
    sh_iteration_poll();
    return value;
}

SH_INLINE uint64_t after_read_in_iteration(const void *address, uint64_t value)
{
    return sh_iteration_repeats_read(sh_loop, hash_of(address, value)) ? let_others_run(value)
                                                                       : value;
}

uint64_t sh_polling_after_read(const void *address, uint64_t value)
{
    static _Thread_local struct window window __attribute__((tls_model("initial-exec")));
    if (sh_in_iteration())
        return after_read_in_iteration(address, value);
    int repeats = note_read(&window, READS_PER_YIELD, address, value);
    return repeats < 0 ? value : end_window(repeats, value);
}

uint64_t sh_polling_after_atomic_read(const void *address, uint64_t value)
{
    static _Thread_local struct window window __attribute__((tls_model("initial-exec")));
    if (sh_in_iteration())
        return after_read_in_iteration(address, value);
    if (note_read(&window, READS_PER_POLL, address, value) > 0)
        sh_wait_serve_network(false);
    return sh_wait_crowded ? sh_polling_after_read(address, value) : value;
}
