#include "transports/device/copy.h"

#include "transports/device/state.h"

/* A copy is counted only once it is in the stream, so a wait covers all that were counted. */
static _Atomic uint64_t started, finished;

static void copy_block(const char *routine, struct sh_device_copy copy, size_t index, size_t bytes,
                       sh_cu_stream stream)
{
    sh_cu_address dest = sh_cuda_address(copy.dest) + index * (size_t)copy.strides.dest;
    sh_cu_address source = sh_cuda_address(copy.source) + index * (size_t)copy.strides.source;
    if (copy.is_within_devices)
        SH_CUDA_OR_DIE(routine, cuMemcpyDtoDAsync, dest, source, bytes, stream);
    else
        SH_CUDA_OR_DIE(routine, cuMemcpyAsync, dest, source, bytes, stream);
}

static struct sh_cu_side side_of(const void *start, ptrdiff_t stride)
{
    return (struct sh_cu_side){.memory_type = SH_CU_MEMORYTYPE_UNIFIED,
                               .device = sh_cuda_address(start),
                               .pitch = (size_t)stride};
}

void sh_device_copy_on(const char *routine, struct sh_device_copy copy, sh_cu_stream stream)
{
    struct sh_strides strides = copy.strides;
    if (copy.dest == copy.source && strides.dest == strides.source) /* the driver forbids overlap */
        return;
    if (strides.blocks == 1) {
        copy_block(routine, copy, 0, strides.block, stream);
        return;
    }
    struct sh_cu_rows rows = {.source = side_of(copy.source, strides.source),
                              .dest = side_of(copy.dest, strides.dest),
                              .width = strides.block,
                              .height = strides.blocks};
    sh_cu_result result = SH_CUDA(cuMemcpy2DAsync, &rows, stream);
    if (result != SH_CUDA_ERROR_INVALID_VALUE) {
        sh_cuda_require(result, "cuMemcpy2DAsync", routine);
        return;
    }
    /* It refuses a large stride, and within a device it may refuse any. */
    for (size_t i = 0; i < strides.blocks; i++)
        copy_block(routine, copy, i, strides.block, stream);
}

void sh_device_copy_start(const char *routine, struct sh_device_copy copy)
{
    sh_device_copy_on(routine, copy, sh_device.own.stream);
    atomic_fetch_add(&started, 1);
}

void sh_device_copies_finish(const char *routine)
{
    uint64_t wanted = atomic_load(&started), known = atomic_load(&finished);
    if (known >= wanted)
        return;
    sh_cu_result result = SH_CUDA(cuStreamSynchronize, sh_device.own.stream);
    if (result != SH_CUDA_ERROR_DEINITIALIZED) /* the context may end before finalize */
        sh_cuda_require(result, "cuStreamSynchronize", routine);
    while (known < wanted && !atomic_compare_exchange_weak(&finished, &known, wanted))
        continue;
}

void sh_device_await_stream(const char *routine, sh_cu_stream stream)
{
    SH_CUDA_OR_DIE(routine, cuStreamSynchronize, stream);
}
