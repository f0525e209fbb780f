/* Huge pages for the memory that proves dense. A chunk is one huge page's worth of a segment.
 * The owner says which chunks to watch, and another thread looks at them (survey.h). */
#ifndef SH_MEMHEAP_DENSITY_H
#define SH_MEMHEAP_DENSITY_H

#include "base/range.h"
#include "memheap/space.h"

/* For a segment that has its base and will never exceed `limit`. Without this call,
 * the calls below ignore the segment. */
void sh_density_start(enum sh_segment segment, size_t limit);
void sh_density_stop(enum sh_segment segment);

/* Keeps the looking thread out, once it has finished its chunk. Guards the next five calls. */
void sh_density_lock(void);
bool sh_density_try_lock(void);
void sh_density_unlock(void);

/* The range is one object. The chunks that it touches are secured, and each lies in one extent. */
void sh_density_watch(enum sh_segment segment, struct sh_range object);

/* The range is part of no object any more. */
void sh_density_dissolve(enum sh_segment segment, struct sh_range range);

/* These whole chunks have been released. */
void sh_density_forget(enum sh_segment segment, struct sh_range chunks);

bool sh_density_is_dense(enum sh_segment segment, size_t offset);

/* Makes a watched chunk huge now, for a caller that is about to fill it. */
void sh_density_promote(enum sh_segment segment, size_t offset);

/* In a forked child, whose copy of the lock may have been made while it was held. */
void sh_density_reset_lock(void);

#endif
