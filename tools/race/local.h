/* Accesses by this PE's own addresses: the program's loads and stores, and its calls' buffers. */
#ifndef SH_TOOLS_RACE_LOCAL_H
#define SH_TOOLS_RACE_LOCAL_H

#include "tools/race/outbox.h"

/* After init, and after each allocation. */
void sh_local_watch_segments(void);
/* After shmem_ptr. */
void sh_local_watch_neighbours(void);

/* Stores through shmem_ptr are finished. */
void sh_local_finish_stores(struct sh_agent *agent);

/* The PE whose symmetric memory is mapped at `address`, and that memory's own address; or -1. */
int sh_local_owner_of(const void *address, const void **symmetric);

/* The blocks may be anywhere. */
void sh_local_touch(struct sh_agent *agent, struct sh_deed deed, struct sh_blocks blocks);

/* An instrumented access that continues no stream. */
void sh_local_open_stream(struct sh_agent *agent, struct sh_range bytes, bool writes,
                          const void *caller);

/* Before anything that changes what the agent knows, or lets others know of it. */
void sh_local_close_streams(struct sh_agent *agent);

#endif
