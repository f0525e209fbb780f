/* The beginning and the end of a PE's use of its GPU. */
#ifndef SH_TRANSPORTS_DEVICE_DEVICE_H
#define SH_TRANSPORTS_DEVICE_DEVICE_H

#include "transports/device/area.h"

/* Local, for any thread; does nothing if it has been done. `area` is zeroed. */
bool sh_device_start(const struct sh_job *job, struct sh_device_area *area, bool networked,
                     struct sh_error *error);

/* Collective, after a start on every PE. Both are as in memheap/device_heap.h. */
void *sh_device_allocate(struct sh_agreement *call, size_t size);
void sh_device_free(const char *routine, void *block);

/* The end. The first comes before any quiet, and waits for the program's streams too. The second
 * follows a barrier, and returns whether the third needs another, which all PEs answer alike. The
 * network stops later. Without a start, they do nothing. */
void sh_device_finish_streams(void);
bool sh_device_detach(void);
void sh_device_stop(void);

#endif
