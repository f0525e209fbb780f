/* What the PEs of one host settle among themselves at start-up. */
#ifndef SH_RUNTIME_JOB_HOST_H
#define SH_RUNTIME_JOB_HOST_H

#include "base/job.h"

#include <stdbool.h>

/* Fills in the job's node. Before sh_segments_start. */
void sh_host_choose_node(struct sh_job *job);

/* After sh_segments_start: tells the host what this PE has found. */
void sh_host_report(const char *routine, const struct sh_job *job);

/* Once all of the host's PEs have reported. Tells the waits whether the host is crowded, and
 * returns whether the node's PEs have all mapped each other's control segments, alike on each of
 * them. */
bool sh_host_conclude(const struct sh_job *job);

#endif
