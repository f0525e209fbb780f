/* The segments that never grow: the control segment and the globals. */
#ifndef SH_MEMHEAP_SEGMENTS_H
#define SH_MEMHEAP_SEGMENTS_H

#include "memheap/space.h"

/* Collective over the host, after sh_handover_start. Creates a zeroed control segment, and maps
 * those of the node's PEs where it can. Must not call job->agree_max. `job` outlives
 * sh_segments_stop. */
void sh_segments_start(const struct sh_job *job, size_t control_bytes);

/* Collective, once the PEs are known to run one program. Maps the node's globals where it can. */
void sh_segments_share_globals(void);

/* Local; all PEs have stopped communicating. The space may be started again. */
void sh_segments_stop(void);

/* Whether this PE has mapped that segment of every PE of its node. True of an absent segment. */
bool sh_segment_is_mapped_on_node(enum sh_segment segment);

#endif
