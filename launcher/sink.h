/* Writing to a file or a reader, who may be slow, stall or leave. */
#ifndef SH_LAUNCHER_SINK_H
#define SH_LAUNCHER_SINK_H

#include <stdbool.h>
#include <stddef.h>

/* Returns 0, or the errno that stopped it. */
int sink_write(int fd, const char *bytes, size_t size);

/* From now on, SIGALRM ends this process if no sink takes anything for a few seconds. Returns false
 * if that was so already. A signal handler may call it. */
bool sink_limit_stalls(void);

#endif
