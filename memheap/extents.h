/* This PE's segments as the network sees them: lists of extents. No registration spans two.
 * A segment's extents ascend, are never removed, and have the same bounds on every PE. Only those
 * of globals may have gaps between them.
 * Any thread may call these, also while the heap grows. */
#ifndef SH_MEMHEAP_EXTENTS_H
#define SH_MEMHEAP_EXTENTS_H

#include "base/diag.h"
#include "base/range.h"
#include "memheap/space.h"

#define SH_MAX_EXTENTS 64

struct sh_extent {
    size_t offset; /* within its segment */
    size_t size;
};

size_t sh_extent_count(enum sh_segment segment);
struct sh_extent sh_extent_at(enum sh_segment segment, size_t index);

/* Call before a device registers a part of an extent. From then on its pages are never given back
 * or replaced. Two such parts are the same or apart. A registration that pins nothing, as over TCP,
 * must not call this. */
void sh_extent_pin(enum sh_segment segment, struct sh_range offsets);

/* The bytes of a part of an extent that are known to be in memory. */
size_t sh_extent_resident(enum sh_segment segment, struct sh_range offsets);

/* Call after registering globals: verbs may have kept their pages from forked children. */
void sh_extents_keep_inheritable(void);

/* The RDMA device that the heap is registered with, as "name:port", or NULL. Known from
 * sh_segments_start on. */
const char *sh_extents_device(void);

#endif
