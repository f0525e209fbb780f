/* The sender's side of the rings. */
#ifndef SH_TOOLS_RACE_OUTBOX_H
#define SH_TOOLS_RACE_OUTBOX_H

#include "tools/race/agents.h"
#include "tools/race/rings.h"

void sh_outbox_open(void);
void sh_outbox_close(void);

/* Blocks of bytes, the first at a symmetric address. */
struct sh_blocks {
    const void *start;
    size_t bytes;
    size_t count, stride; /* 1 and 0 for a single block */
};

/* Has `owner` make the visit. Each may wait for room, but lets no other iteration run meanwhile.
 * It returns false, and sends nothing, if the blocks are not symmetric. */
bool sh_outbox_visit(const struct sh_agent *agent, int owner, const struct sh_access *access,
                     enum sh_shadow_action action, struct sh_blocks blocks);
void sh_outbox_greet(int pe, struct sh_greeting greeting);

#endif
