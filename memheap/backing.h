/* The memory behind this PE's extents: the side of extents.h that only memheap sees.
 * One thread at a time changes the lists; others may read them and pin meanwhile. */
#ifndef SH_MEMHEAP_BACKING_H
#define SH_MEMHEAP_BACKING_H

#include "base/range.h"
#include "memheap/extents.h"
#include "sshmem/sshmem.h"

struct sh_backing {
    struct sh_extent extent;
    struct sh_shm shm; /* zeroed for globals that stay private */
    size_t lead;       /* bytes of `shm` that come before the extent */
};

/* A new extent is staged while the neighbours map it, and then committed or withdrawn. Withdrawing
 * and clearing leave the memory to the caller. */
struct sh_backing *sh_backing_stage(enum sh_segment segment, const struct sh_backing *backing);
void sh_backing_commit(enum sh_segment segment);
void sh_backing_withdraw(enum sh_segment segment);
void sh_backing_clear(enum sh_segment segment);

struct sh_backing *sh_backing_at(enum sh_segment segment, size_t index);

/* For other threads. Calls `use`, which must not block, if the extent is staged or committed. It
 * is neither withdrawn nor cleared meanwhile. */
void sh_backing_lend(enum sh_segment segment, size_t index,
                     void (*use)(int context, const struct sh_backing *backing), int context);

/* sh_extent_pin, for a caller that holds sh_density_lock. */
void sh_backing_pin(enum sh_segment segment, struct sh_range offsets);

/* The part of a range that lies in the extent where it starts. */
struct sh_range sh_backing_first_part(enum sh_segment segment, struct sh_range range);

/* The same, but pinned throughout or not at all. */
struct sh_range sh_backing_first_alike(enum sh_segment segment, struct sh_range range);

/* As in sshmem.h, on a range of offsets within one extent, and safe against sh_extent_pin. */
bool sh_backing_secure(enum sh_segment segment, struct sh_range range, struct sh_error *error);
bool sh_backing_can_run_out(enum sh_segment segment, struct sh_range range);
bool sh_backing_release(enum sh_segment segment, struct sh_range range);
bool sh_backing_may_become_huge(enum sh_segment segment, struct sh_range range);
bool sh_backing_make_huge(enum sh_segment segment, struct sh_range range);
size_t sh_backing_resident(enum sh_segment segment, struct sh_range range);
bool sh_backing_is_written(enum sh_segment segment, size_t offset);

/* The same, on any range of a heap. */
void sh_backing_visit_touched(enum sh_segment segment, struct sh_range range, sh_shm_visitor *visit,
                              void *context);

#endif
