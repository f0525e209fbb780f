/* This PE's views of the segments of its node's PEs: the writer of sh_space.peers. */
#ifndef SH_MEMHEAP_NEIGHBOURS_H
#define SH_MEMHEAP_NEIGHBOURS_H

#include "base/diag.h"
#include "memheap/backing.h"

/* Collective over the host, through the launcher. Maps the neighbours' control segments. Here and
 * in sh_neighbours_map, a neighbour that cannot be mapped is left to the network. */
void sh_neighbours_start(const struct sh_job *job);

/* Collective, through job->agree_max. Maps each neighbour's extents, with room for the segment to
 * reach `capacity`. */
void sh_neighbours_map(enum sh_segment segment, size_t capacity);
void sh_neighbours_unmap(enum sh_segment segment);

/* Growth, with a barrier after each of the first two steps. Every PE offers its staged extent, or
 * NULL if it has none. Each then maps those of its mapped neighbours, unseen by translation so far.
 * Last, all publish or, after any failure, retract. */
bool sh_neighbours_offer(enum sh_segment segment, const struct sh_backing *staged,
                         struct sh_error *error);
bool sh_neighbours_extend(enum sh_segment segment, struct sh_error *error);
void sh_neighbours_publish(enum sh_segment segment);
void sh_neighbours_retract(enum sh_segment segment);

#endif
