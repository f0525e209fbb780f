/* Clearing and moving bytes of this PE's segment at the cost of the pages that have been touched.
 * The rest read as zero, and stay uncommitted. The caller holds sh_density_lock. */
#ifndef SH_MEMHEAP_CONTENTS_H
#define SH_MEMHEAP_CONTENTS_H

#include "base/range.h"
#include "memheap/space.h"

/* Up to this size, asking which pages are touched costs more than writing them all. */
#define SH_CONTENTS_SMALL ((size_t)64 << 10)

void sh_contents_clear(enum sh_segment segment, struct sh_range range);

/* The two ranges may overlap only if `to` is the lower. */
void sh_contents_move(enum sh_segment segment, size_t to, struct sh_range from);

#endif
