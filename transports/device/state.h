/* This PE's use of its GPU. Private to transports/device/. */
#ifndef SH_TRANSPORTS_DEVICE_STATE_H
#define SH_TRANSPORTS_DEVICE_STATE_H

#include "sshmem/cuda_driver.h"
#include "transports/device/area.h"
#include "transports/engine/net.h"

/* A stream that waits for none of the program's, and an event for each slot that it serves. */
struct sh_lane {
    sh_cu_stream stream;
    sh_cu_event copied[SH_SLOTS];
};

extern SH_HIDDEN struct sh_device {
    const struct sh_job *job;
    struct sh_device_area *area;
    struct sh_net_context *net; /* for staging; NULL without a network */
    struct sh_lane own, server;
} sh_device;

/* Operations on the area of a PE, whether it is mapped or not. Stores wake that PE. */
void sh_area_get(void *dest, const void *source, size_t bytes, int pe);
void sh_area_put_signal(void *dest, const void *source, size_t bytes, uint64_t *signal,
                        struct sh_atomic update, int pe);

#endif
