/* The symmetric address space, and translation into it. */
#ifndef SH_MEMHEAP_SPACE_H
#define SH_MEMHEAP_SPACE_H

#include "base/cpu.h"
#include "base/job.h"
#include "base/range.h"
#include "memheap/image.h"

#include <stdbool.h>

enum sh_segment {
    SH_SEGMENT_HEAP,
    SH_SEGMENT_GLOBALS,
    SH_SEGMENT_CONTROL,      /* the runtime's own symmetric memory */
    SH_SEGMENT_MORE_GLOBALS, /* writable data that lies apart, as in the medium code model */
    SH_SEGMENT_COUNT
};

/* Sizes are atomic because the heap grows while other threads translate. Relaxed loads suffice:
 * a thread learns of a new block only from the allocation call, which comes after the store. */
struct sh_view {
    _Atomic size_t size; /* 0 where this PE has not mapped the segment */
    char *base;
};

struct sh_peer {
    struct sh_view view[SH_SEGMENT_COUNT];
};

struct sh_space {
    unsigned npes; /* 0 outside init and finalize, so that every translation fails */
    /* The same, but 0 once the PE uses its GPU: any local buffer may then be device memory. */
    unsigned copying_npes;
    /* By world PE. Only this PE's and its neighbours' entries are ever written; the rest stay on
     * the kernel's zero page. Programs take its address for a constant, so it is chosen at load and
     * outlives finalize. */
    struct sh_peer *peers;
    struct sh_view own[SH_SEGMENT_COUNT];
    bool has_gaps; /* a view of globals spans addresses that are not theirs */
    atomic_bool uses_device;
};

extern SH_HIDDEN struct sh_space sh_space;

/* A symmetric address in the form that means the same on every PE. */
struct sh_place {
    enum sh_segment segment;
    size_t offset;
};

/* Symmetric bytes in one numbering for all segments and PEs. */
SH_INLINE struct sh_range sh_numbers_of(struct sh_place place, size_t bytes)
{
    size_t start = (size_t)place.segment << 60 | place.offset;
    return (struct sh_range){start, start + bytes};
}

SH_INLINE bool sh_view_holds(const struct sh_view *view, size_t offset, size_t bytes)
{
    size_t size = atomic_load_explicit(&view->size, memory_order_relaxed);
    return offset < size && (bytes <= 1 || bytes <= size - offset);
}

/* Whether `bytes` at the symmetric `address` on `pe` can be reached by loads and stores, and where.
 * False also for a bad PE or address. An aligned scalar cannot straddle a segment's end, so pass 1
 * for it and save a comparison. */
#define sh_direct(...) sh_direct_among(sh_space.npes, __VA_ARGS__)
/* Also whether the CPU can copy between there and any local buffer. */
#define sh_direct_for_copy(...) sh_direct_among(sh_space.copying_npes, __VA_ARGS__)

SH_INLINE bool sh_direct_among(unsigned npes, const void *address, size_t bytes, int pe,
                               void **mapped)
{
    if (SH_UNLIKELY((unsigned)pe >= npes))
        return false;
    const struct sh_peer *peer = &sh_space.peers[(unsigned)pe];
    size_t offset = (uintptr_t)address - (uintptr_t)sh_space.own[SH_SEGMENT_HEAP].base;
    if (SH_LIKELY(sh_view_holds(&peer->view[SH_SEGMENT_HEAP], offset, bytes))) {
        *mapped = peer->view[SH_SEGMENT_HEAP].base + offset;
        return true;
    }
    offset = (uintptr_t)address - (uintptr_t)sh_space.own[SH_SEGMENT_GLOBALS].base;
    if (SH_LIKELY(sh_view_holds(&peer->view[SH_SEGMENT_GLOBALS], offset, bytes))) {
        *mapped = peer->view[SH_SEGMENT_GLOBALS].base + offset;
        return true;
    }
    return false;
}

/* Finds the segment, of all four, that holds the whole range. False if it is not symmetric. */
SH_INLINE bool sh_locate(const void *address, size_t bytes, struct sh_place *place)
{
    for (enum sh_segment segment = 0; segment < SH_SEGMENT_COUNT; segment++) {
        size_t offset = (uintptr_t)address - (uintptr_t)sh_space.own[segment].base;
        if (!sh_view_holds(&sh_space.own[segment], offset, bytes))
            continue;
        bool is_global = segment == SH_SEGMENT_GLOBALS || segment == SH_SEGMENT_MORE_GLOBALS;
        *place = (struct sh_place){segment, offset};
        return !is_global || SH_LIKELY(!sh_space.has_gaps) || sh_image_holds_data(address, bytes);
    }
    return false;
}

/* This PE's mapping of a place on the valid PE `pe`, or NULL if only the network reaches it. */
SH_INLINE void *sh_mapped(struct sh_place place, size_t bytes, int pe)
{
    const struct sh_view *view = &sh_space.peers[pe].view[place.segment];
    return sh_view_holds(view, place.offset, bytes) ? view->base + place.offset : NULL;
}

SH_INLINE struct sh_place sh_place_in_control(const void *address)
{
    const char *base = sh_space.own[SH_SEGMENT_CONTROL].base;
    return (struct sh_place){SH_SEGMENT_CONTROL, (size_t)((const char *)address - base)};
}

SH_INLINE bool sh_uses_device(void)
{
    /* Acquires what the thread that turned to the GPU has set up. */
    return SH_UNLIKELY(atomic_load_explicit(&sh_space.uses_device, memory_order_acquire));
}

void sh_space_note_device(bool is_used);
/* With 0, every translation fails. */
void sh_space_set_npes(int npes);

/* Makes the rows of `peers` for a job, at each init. */
void sh_space_make_peers(int npes);

#endif
