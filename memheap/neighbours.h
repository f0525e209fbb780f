/* This PE's views of the segments of its node's PEs: the writer of sh_space.peers. */
#ifndef SH_MEMHEAP_NEIGHBOURS_H
#define SH_MEMHEAP_NEIGHBOURS_H

#include "base/diag.h"
#include "memheap/extents.h"

/* Collective. The extents that exist by now can be mapped as soon as it returns. */
void sh_neighbours_start(const struct sh_job *job);
void sh_neighbours_stop(void);

/* Maps each neighbour's extents, with room for the segment to reach `capacity`. A neighbour
 * that cannot be mapped is left to the network. */
void sh_neighbours_map(enum sh_segment segment, size_t capacity);
void sh_neighbours_unmap(enum sh_segment segment);

/* Maps the staged extent of every mapped neighbour, unseen by translation so far. Follow it with
 * publish or, also after a failure, retract. */
bool sh_neighbours_extend(enum sh_segment segment, struct sh_extent staged, struct sh_error *error);
void sh_neighbours_retract(enum sh_segment segment);

/* Makes the views as large as this PE's own segment. */
void sh_neighbours_publish(enum sh_segment segment);

#endif
