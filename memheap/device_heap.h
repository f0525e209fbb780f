/* The heap of device memory. Its extents have another address in every process, so a place in it is
 * an extent's number and an offset. Collective calls synchronise as those of heap.h do; the others
 * are for any thread, at any time. */
#ifndef SH_MEMHEAP_DEVICE_HEAP_H
#define SH_MEMHEAP_DEVICE_HEAP_H

#include "memheap/agreement.h"
#include "memheap/space.h"
#include "sshmem/cuda_api.h"

struct sh_device_place {
    size_t extent, offset;
};

/* Collective, after sh_cuda_open has succeeded everywhere; ends with a barrier. `key` is in the
 * control segment, for the neighbours to read. NULL on every PE if any has no room. */
void *sh_device_heap_allocate(struct sh_agreement *call, size_t size, struct sh_cu_handle *key);

/* Collective; starts with a barrier. Dies unless `block`, which is in this heap, is a live block.
 */
void sh_device_heap_free(const char *routine, void *block);

/* Whether some PE has yet failed to map some PE's extent, or is on another node. */
bool sh_device_heap_needs_staging(void);

/* The end, in two local steps with a barrier between. The first returns whether there are any
 * extents, which all PEs answer alike. */
bool sh_device_heap_detach(void);
void sh_device_heap_destroy(void);

/* The bytes from `address` to the end of its extent; 0 if it is not in this PE's device heap. */
size_t sh_device_locate(const void *address, struct sh_device_place *place);

/* A device pointer to a place on the valid PE `pe`, or NULL if this PE has not mapped it. */
char *sh_device_mapped(struct sh_device_place place, int pe);

bool sh_is_in_device_heap_slowly(const void *address);
bool sh_is_device_memory_slowly(const void *address);
void sh_refuse_device_slowly(const char *routine, const char *name, const void *address);

SH_INLINE bool sh_is_in_device_heap(const void *address)
{
    return sh_uses_device() && sh_is_in_device_heap_slowly(address);
}

/* Symmetric or private, so possibly by asking the driver. */
SH_INLINE bool sh_is_device_memory(const void *address)
{
    return sh_uses_device() && sh_is_device_memory_slowly(address);
}

/* For an argument that the CPU is going to touch. */
SH_INLINE void sh_refuse_device(const char *routine, const char *name, const void *address)
{
    if (sh_uses_device())
        sh_refuse_device_slowly(routine, name, address);
}

#endif
