/* Copies by the driver, between memory that this PE has mapped. */
#ifndef SH_TRANSPORTS_DEVICE_COPY_H
#define SH_TRANSPORTS_DEVICE_COPY_H

#include "sshmem/cuda_api.h"
#include "transports/engine/local.h"

struct sh_device_copy {
    char *dest;
    const char *source;
    struct sh_strides strides;
    bool is_within_devices; /* or else one end is host memory */
};

SH_INLINE struct sh_strides sh_one_block(size_t bytes)
{
    return (struct sh_strides){(ptrdiff_t)bytes, (ptrdiff_t)bytes, bytes, 1};
}

void sh_device_copy_on(const char *routine, struct sh_device_copy copy, sh_cu_stream stream);

/* On the library's stream, which all contexts and threads share. */
void sh_device_copy_start(const char *routine, struct sh_device_copy copy);
/* Completes every copy started so far, and costs two loads if there is none. */
void sh_device_copies_finish(const char *routine);

void sh_device_await_stream(const char *routine, sh_cu_stream stream);

#endif
