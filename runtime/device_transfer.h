/* Puts and gets of which an end may be device memory. For a PE that uses its GPU. */
#ifndef SH_RUNTIME_DEVICE_TRANSFER_H
#define SH_RUNTIME_DEVICE_TRANSFER_H

#include "runtime/context.h"
#include "transports/device/copy.h"

struct sh_transfer_call {
    const char *routine;
    struct sh_context *context;
    bool is_put;
    void *dest;
    const void *source;
    struct sh_strides strides; /* of some bytes */
    int pe;
    enum sh_net_mode mode;
};

/* Returns false, having done nothing, if both ends are host memory. */
bool sh_device_transfer(const struct sh_transfer_call *call);

/* Returns false, having done nothing, unless the other PE's end is mapped device memory and this
 * one is not pageable: the driver may read that ahead of its turn in the stream. */
bool sh_device_transfer_on(const struct sh_transfer_call *call, sh_cu_stream stream);

#endif
