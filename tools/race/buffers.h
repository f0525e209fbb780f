/* Private memory, which matters only while a non-blocking call has it as a buffer. */
#ifndef SH_TOOLS_RACE_BUFFERS_H
#define SH_TOOLS_RACE_BUFFERS_H

#include "tools/race/agents.h"
#include "tools/race/shadow.h"

void sh_buffers_open(void);
void sh_buffers_close(void);

/* Checks an access, and remembers it if it outlasts its call. */
void sh_buffers_visit(const struct sh_agent *agent, const struct sh_access *access,
                      struct sh_range bytes);

/* Ends a non-blocking collective's hold, which began at `time`. */
void sh_buffers_let_go(struct sh_range bytes, uint64_t time);

/* After the agent's quiet. */
void sh_buffers_note_quiet(const struct sh_agent *agent);

#endif
