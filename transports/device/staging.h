/* Transfers that involve device memory, where this PE has not mapped the other's. They pass through
 * this PE's slots in parts, so that the copies by the GPUs and by the network overlap. */
#ifndef SH_TRANSPORTS_DEVICE_STAGING_H
#define SH_TRANSPORTS_DEVICE_STAGING_H

#include "memheap/device_heap.h"
#include "transports/engine/net.h"

struct sh_staged {
    const char *routine;
    struct sh_net_context *net;
    int pe;
    bool is_put, local_is_device, remote_is_device;
    char *local;
    struct sh_device_place device_place;
    struct sh_place host_place;
    struct sh_strides strides;
};

/* Returns once the local buffer is filled or reusable. A put to device memory has then arrived, and
 * one to host memory is an operation on `net`. */
void sh_stage(const struct sh_staged *transfer);

#endif
