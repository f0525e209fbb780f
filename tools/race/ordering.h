/* Fence, quiet, waits, tests and locks. */
#ifndef SH_TOOLS_RACE_ORDERING_H
#define SH_TOOLS_RACE_ORDERING_H

#include "tools/race/agents.h"

/* The number of a context in clocks, or -1 if it is not live. */
int sh_context_number(shmem_ctx_t ctx);

void sh_order_fence(struct sh_agent *agent, shmem_ctx_t ctx);

/* For a call that is about to complete a context's operations; it does so itself first. */
void sh_order_quiet(struct sh_agent *agent, shmem_ctx_t ctx);
void sh_order_quiet_of_pes(struct sh_agent *agent, const struct sh_call *call);

/* After a wait or a test. */
void sh_order_wait(struct sh_agent *agent, const struct sh_call *call, const void *result);

void sh_order_lock_taken(struct sh_agent *agent, const void *lock);
void sh_order_lock_cleared(struct sh_agent *agent, const void *lock);

#endif
