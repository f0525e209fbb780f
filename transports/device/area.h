/* What device memory needs of the control segment. A job without it leaves these pages unused. */
#ifndef SH_TRANSPORTS_DEVICE_AREA_H
#define SH_TRANSPORTS_DEVICE_AREA_H

#include "memheap/device_heap.h"

#include <stdalign.h>

enum { SH_SLOTS = 4, SH_SERVER_SLOTS = 2, SH_SLOT_BYTES = 256 << 10, SH_BARRIER_EVENTS = 2 };

/* Pinned host memory for one part of a transfer, packed. */
struct sh_slot {
    alignas(SH_CACHE_LINE) uint64_t is_served;
    struct sh_slot_request {
        struct sh_device_place place;
        size_t stride, block, blocks;
        size_t is_put;
    } request;
    char data[SH_SLOT_BYTES]; /* next, so that one get brings a small put with its request */
};

struct sh_device_area {
    struct sh_cu_handle extent_key, event_keys[SH_BARRIER_EVENTS];
    struct sh_slots {
        struct sh_slot own[SH_SLOTS], server[SH_SERVER_SLOTS];
    } slots;
    uint64_t doorbell; /* counts the requests to this PE */
    uint64_t posted[]; /* a bit for each slot of each PE, set while it holds such a request */
};

SH_INLINE size_t sh_posted_words(int npes)
{
    return ((size_t)npes * SH_SLOTS + 63) / 64;
}

SH_INLINE size_t sh_device_area_bytes(int npes)
{
    return sizeof(struct sh_device_area) + sh_posted_words(npes) * sizeof(uint64_t);
}

#endif
