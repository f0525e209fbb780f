/* What the PEs of one host settle among themselves at start-up. */
#ifndef SH_RUNTIME_JOB_HOST_H
#define SH_RUNTIME_JOB_HOST_H

#include "base/job.h"

#include <stdbool.h>

/* Collective over the host, before sh_segments_start. Fills in the job's node, and starts the
 * handover of memory. */
void sh_host_meet(const char *routine, struct sh_job *job);

/* After sh_segments_start, whose fence all have reached by now, and before any thread that waits.
 * Tells the waits how loaded the host is, and the host what this PE could map. */
void sh_host_take_stock(const struct sh_job *job);

/* Once all of the host's PEs have taken stock: whether those of the node have all mapped each
 * other's control segments. The answer is the same on each of them. */
bool sh_host_shares_control(const struct sh_job *job);

void sh_host_leave(void);

#endif
