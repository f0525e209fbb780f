/* A symmetric heap. Collective calls synchronise through job->agree_max; the caller has already
 * completed its own traffic. `routine` names the public routine in messages. */
#ifndef SH_MEMHEAP_HEAP_H
#define SH_MEMHEAP_HEAP_H

#include "memheap/growth.h"
#include "memheap/pages.h"

struct sh_heap {
    const struct sh_job *job;
    struct sh_growth growth;
    struct sh_pages pages;
    struct sh_allocator allocator;
    size_t share; /* of the host's memory */
    bool warned_of_share;
};

/* The plan of the heap behind shmem_malloc. */
struct sh_heap_plan sh_heap_plan_from_settings(void);

/* Collective, after sh_segments_start. Agrees on the base, creates the heap and maps the
 * neighbours'. Dies on failure, and if the PEs' plans differ. */
void sh_heap_start(struct sh_heap *heap, const struct sh_job *job, struct sh_heap_plan plan);

/* Local, before sh_segments_stop. */
void sh_heap_stop(struct sh_heap *heap);

/* Collective; ends with a barrier. `size` is not 0; `alignment` is a power of two, or 0 for the
 * default. Returns NULL on every PE, with one message, if any PE cannot have the block. */
void *sh_heap_allocate(struct sh_heap *heap, const char *routine, size_t size, size_t alignment,
                       bool zeroed);

/* Collective; starts with a barrier. Dies unless `block` is a live block. */
void sh_heap_free(struct sh_heap *heap, const char *routine, void *block);

/* Collective, with barriers on both sides. `block` is not NULL and `size` not 0. */
void *sh_heap_resize(struct sh_heap *heap, const char *routine, void *block, size_t size);

/* Local. What an address is to the heap. */
enum sh_heap_address { SH_HEAP_OUTSIDE, SH_HEAP_FREE, SH_HEAP_INSIDE_BLOCK, SH_HEAP_BLOCK };
enum sh_heap_address sh_heap_classify(const struct sh_heap *heap, const void *address);

struct sh_heap_info {
    void *base;
    size_t size;  /* now */
    size_t used;  /* in live blocks */
    size_t limit; /* what it may grow to */
    size_t page_size;
    const char *backend;
};
struct sh_heap_info sh_heap_info(const struct sh_heap *heap);

#endif
