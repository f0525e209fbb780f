/* The heap as a segment: its address, its limit and its extents. */
#ifndef SH_MEMHEAP_GROWTH_H
#define SH_MEMHEAP_GROWTH_H

#include "memheap/call.h"

/* Collective. Creates the heap within `share`, unless its size is set, and returns its limit. */
size_t sh_growth_start(struct sh_call *call, size_t share);
void sh_growth_stop(void);

/* Collective. Makes the heap at least `needed` bytes, or leaves it as it is on all PEs. */
bool sh_growth_reach(struct sh_call *call, size_t needed);

#endif
