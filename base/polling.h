/* Programs also wait in loops of their own. These notice such a loop, and then do what a pause does
 * short of sleeping, or let other iterations run. As for a pause, hold no lock. */
#ifndef SH_BASE_POLLING_H
#define SH_BASE_POLLING_H

#include "base/wait.h"

/* For a test routine that found nothing: its caller is probably looping on it. */
void sh_polling_after_failed_test(void);

/* What that does outside an iteration. If `blocked`, what is batched leaves too. */
void sh_polling_give_way(bool blocked);

/* If sh_wait_follows_reads, after a read of mapped memory: yields now and then if the thread keeps
 * finding the same values in the same places. Returns `value`, so that a call can be a jump. */
uint64_t sh_polling_after_read(const void *address, uint64_t value);

/* The same after an atomic that changed nothing, and then it also serves the network. Only needed
 * if sh_wait_follows_atomics. */
uint64_t sh_polling_after_atomic_read(const void *address, uint64_t value);

#endif
