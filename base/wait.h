/* The one way to wait: spin, then yield, then sleep until woken (sleepers.h).
 *
 *     struct sh_wait wait = sh_wait_for(routine, pe);
 *     while (!condition)
 *         sh_wait_pause(&wait);
 *
 * A pause may serve peers, ask the launcher or end the job, so hold no lock: see upcalls.h. Within
 * shmemx_forall it lets the other iterations run instead. */
#ifndef SH_BASE_WAIT_H
#define SH_BASE_WAIT_H

#include "base/cpu.h"
#include "base/iterations.h"
#include "base/range.h"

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
    uint32_t stream_poll_ns; /* the last poll after a sleep that did not pay */
    uint32_t ticket;         /* 0 unless armed */
    bool unannounced;        /* nobody will wake it, so it looks often */
    bool on_variables, timed_out, shuns_yield;
    bool pe_has_left; /* for the watcher */
};

/* `pe` is the world PE whose action ends the wait. If that PE leaves the job instead, the job ends
 * with a message that names it. */
SH_INLINE struct sh_wait sh_wait_for(const char *routine, int pe)
{
    return (struct sh_wait){.routine = routine, .pe = pe};
}

extern SH_HIDDEN unsigned sh_wait_spin_limit;
void sh_wait_slowly(struct sh_wait *wait, struct sh_range variables);
void sh_wait_end_slowly(const struct sh_wait *wait);

/* For a wait on the program's variables, numbered as for sh_wake_watcher. End it with
 * sh_wait_end. */
SH_INLINE void sh_wait_pause_on(struct sh_wait *wait, struct sh_range variables)
{
    if (wait->spins < sh_wait_spin_limit && !sh_in_iteration()) {
        wait->spins++;
        sh_cpu_relax();
    } else {
        sh_wait_slowly(wait, variables);
    }
}

SH_INLINE void sh_wait_end(const struct sh_wait *wait)
{
    if (SH_UNLIKELY(wait->on_variables))
        sh_wait_end_slowly(wait);
}

SH_INLINE void sh_wait_pause(struct sh_wait *wait)
{
    sh_wait_pause_on(wait, (struct sh_range){0});
}

/* For a thread of the library, while the program does not wait for it. */
void sh_wait_pause_in_background(struct sh_wait *wait);

/* Whether this host has more PEs than CPUs for them. If so, spinning only delays the awaited PE. */
extern SH_HIDDEN bool sh_wait_crowded;
void sh_wait_set_load(int pes, int cpus);

SH_INLINE bool sh_wait_is_crowded(void)
{
    return SH_UNLIKELY(sh_wait_crowded);
}

extern SH_HIDDEN struct sh_wait_load {
    uint64_t pes_per_cpu;
    uint64_t slow_yield_ns; /* a yield that takes longer went to a busy process */
} sh_wait_load;

/* Polls the network once, if there is one, and returns whether anything has happened. If `blocked`,
 * it also sends what is batched. */
bool sh_wait_serve_network(bool blocked);

/* Whether polling.h is to be told of reads of mapped memory, and of atomics that change nothing. */
extern SH_HIDDEN bool sh_wait_follows_reads, sh_wait_follows_atomics;
/* While some thread's iterations have to take turns, both are. One caller at a time. */
void sh_wait_set_overlapping(bool on);

/* Calls the watcher for a wait that an iteration is paused in. */
void sh_wait_watch(struct sh_wait *wait);

/* The end of init: waits so far say nothing of the program's. */
void sh_wait_start_program(int npes);

#endif
