/* A heap as a segment: its address, its limit and its extents. */
#ifndef SH_MEMHEAP_GROWTH_H
#define SH_MEMHEAP_GROWTH_H

#include "base/settings.h"
#include "memheap/agreement.h"
#include "memheap/space.h"

/* Where a heap lies and what memory it has. The same on every PE. */
struct sh_heap_plan {
    enum sh_segment segment;
    struct sh_optional_size size; /* if given, the heap never grows */
    uintptr_t base;               /* 0 to let the PEs find one */
    enum sh_backend_choice backend;
    enum sh_huge_pages_choice huge_pages;
};

struct sh_growth {
    struct sh_heap_plan plan;
    struct sh_view *own;
    size_t limit;
    size_t huge_page; /* the largest transparent one of any PE's kernel, if the heap can grow */
    bool limited_by_address_space;
};

/* Collective. Creates the heap within `share`, unless the plan gives its size. */
void sh_growth_start(struct sh_growth *heap, struct sh_agreement *call, struct sh_heap_plan plan,
                     size_t share);
void sh_growth_stop(struct sh_growth *heap);

/* Collective. Makes the heap at least `needed` bytes, or leaves it as it is on all PEs. */
bool sh_growth_reach(struct sh_growth *heap, struct sh_agreement *call, size_t needed);

#endif
