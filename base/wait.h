/* The one way to wait: spin, then yield, then sleep. It polls, so it notices plain stores.
 *
 *     struct sh_wait wait = sh_wait_for(routine, pe);
 *     while (!condition)
 *         sh_wait_pause(&wait);
 *
 * A pause may serve peers, ask the launcher or end the job, so hold no lock: see upcalls.h. */
#ifndef SH_BASE_WAIT_H
#define SH_BASE_WAIT_H

#include "base/cpu.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    SH_WAIT_ANY_PE = -1,   /* any PE could end the wait */
    SH_WAIT_UNWATCHED = -2 /* a wait within a transport, which watches its peers itself */
};

struct sh_wait {
    const char *routine;
    int pe;
    unsigned spins;
    uint64_t idle_since_ns;
    uint64_t poll_until_ns;
    uint64_t watched_at_ns;
    bool in_queue;    /* its delay holds up everyone behind it, so it sleeps less long */
    bool pe_has_left; /* for the watcher */
};

/* `pe` is the world PE whose action ends the wait. If that PE leaves the job instead, the job ends
 * with a message that names it. */
SH_INLINE struct sh_wait sh_wait_for(const char *routine, int pe)
{
    return (struct sh_wait){.routine = routine, .pe = pe};
}

extern SH_HIDDEN unsigned sh_wait_spin_limit;
void sh_wait_slowly(struct sh_wait *wait);

SH_INLINE void sh_wait_pause(struct sh_wait *wait)
{
    if (wait->spins < sh_wait_spin_limit) {
        wait->spins++;
        sh_cpu_relax();
    } else {
        sh_wait_slowly(wait);
    }
}

/* For a test routine that found nothing: its caller is probably looping on it. */
void sh_wait_after_failed_test(void);

/* Whether this host has more PEs than CPUs for them. If so, spinning only delays the awaited PE. */
void sh_wait_set_crowded(bool crowded);
bool sh_wait_is_crowded(void);

#endif
