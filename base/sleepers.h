/* Who on this node is asleep in a wait, and how to wake them. Each PE has a futex in memory that
 * the node shares. Whoever makes a store that a wait may be looking for then calls sh_wake or
 * sh_wake_watcher, which cost a load if nobody sleeps.
 *
 * There is no fence between that store and that load, as it would cost several times the store. So
 * the two may pass each other while a sleeper arms. It therefore keeps polling for far longer than
 * a store takes to arrive before it sleeps, and it never sleeps without a time limit. */
#ifndef SH_BASE_SLEEPERS_H
#define SH_BASE_SLEEPERS_H

#include "base/cpu.h"
#include "base/range.h"

/* A futex's bits. Above them it counts wake-ups. */
enum {
    SH_SLEEPS = 1,
    SH_WATCHES = 2 /* for a store by the program. Compiled programs test this bit */
};

/* By world PE. */
extern SH_HIDDEN uint32_t *sh_sleepers;

/* `memory` is zeroed, and the same for all of the node's PEs. One that has other memory is woken
 * only by its own threads and its timers. */
size_t sh_sleepers_bytes(int npes);
void sh_sleepers_start(void *memory, int me, int npes);

SH_INLINE bool sh_sleeper_has(int pe, uint32_t bit)
{
    atomic_signal_fence(memory_order_seq_cst); /* the compiler, at least, keeps the store first */
    return SH_UNLIKELY(__atomic_load_n(&sh_sleepers[(unsigned)pe], __ATOMIC_RELAXED) & bit);
}

void sh_wake_sleeper(int pe);

/* Ends the sleep of every waiting thread of a PE of this node. */
SH_INLINE void sh_wake(int pe)
{
    if (sh_sleeper_has(pe, SH_SLEEPS))
        sh_wake_sleeper(pe);
}

/* For a PE that has SH_WATCHES: wakes it if it watches any of `written`, and says whether it does.
 * Watchers and writers number the bytes in any one way. */
bool sh_wake_watcher(int pe, struct sh_range written);

/* The rest is for base/wait.c. */

/* Between these, the calling thread may arm with SH_WATCHES. */
void sh_sleeper_watch(struct sh_range watched);
void sh_sleeper_unwatch(void);

/* Returns a ticket, which the next wake-up voids. */
uint32_t sh_sleeper_arm(uint32_t bits);
bool sh_sleeper_was_woken(uint32_t ticket);
/* Returns at once if the ticket is void. */
void sh_sleeper_sleep(uint32_t ticket, uint64_t ns);

#endif
