/* The part of the CUDA driver's interface that Symheap calls, so that building needs no toolkit.
 * tests/gpu/test_declarations.sh compares it with the toolkit's cuda.h. */
#ifndef SH_SSHMEM_CUDA_API_H
#define SH_SSHMEM_CUDA_API_H

#include <stddef.h>

#define SH_CUDA_LIBRARY "libcuda.so.1"

typedef unsigned sh_cu_result;
typedef unsigned long long sh_cu_address;
typedef struct CUctx_st *sh_cu_context;
typedef struct CUstream_st *sh_cu_stream;
typedef struct CUevent_st *sh_cu_event;

/* The driver's names, with SH_ in front. */
enum {
    SH_CUDA_SUCCESS = 0,
    SH_CUDA_ERROR_INVALID_VALUE = 1,
    SH_CUDA_ERROR_OUT_OF_MEMORY = 2,
    SH_CUDA_ERROR_DEINITIALIZED = 4,
    SH_CU_STREAM_NON_BLOCKING = 1,
    SH_CU_STREAM_CAPTURE_MODE_RELAXED = 2,
    SH_CU_EVENT_DISABLE_TIMING = 2,
    SH_CU_EVENT_INTERPROCESS = 4,
    SH_CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1,
    SH_CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    SH_CU_POINTER_ATTRIBUTE_SYNC_MEMOPS = 6,
    SH_CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    SH_CU_MEMORYTYPE_DEVICE = 2,
    SH_CU_MEMORYTYPE_UNIFIED = 4
};

/* For memory and for events alike. */
struct sh_cu_handle {
    char bytes[64];
};

/* CUDA_MEMCPY2D. */
struct sh_cu_rows {
    struct sh_cu_side {
        size_t x, y;
        unsigned memory_type;
        const void *host;
        sh_cu_address device;
        void *array;
        size_t pitch;
    } source, dest;
    size_t width, height;
};

/* X(name, the suffix of its symbol, parameters). Each returns an sh_cu_result. */
/* clang-format off */
#define SH_CUDA_CALLS(X) \
    X(cuInit, , (unsigned flags)) \
    X(cuGetErrorString, , (sh_cu_result error, const char **text)) \
    X(cuDeviceGet, , (int *device, int ordinal)) \
    X(cuDevicePrimaryCtxRetain, , (sh_cu_context *context, int device)) \
    X(cuDevicePrimaryCtxRelease, _v2, (int device)) \
    X(cuCtxGetCurrent, , (sh_cu_context *context)) \
    X(cuCtxGetDevice, , (int *device)) \
    X(cuCtxPushCurrent, _v2, (sh_cu_context context)) \
    X(cuCtxPopCurrent, _v2, (sh_cu_context *context)) \
    X(cuCtxSynchronize, , (void)) \
    X(cuMemAlloc, _v2, (sh_cu_address *address, size_t bytes)) \
    X(cuMemFree, _v2, (sh_cu_address address)) \
    X(cuMemHostRegister, _v2, (void *address, size_t bytes, unsigned flags)) \
    X(cuMemHostUnregister, , (void *address)) \
    X(cuPointerGetAttributes, , \
      (unsigned count, unsigned *attributes, void **values, sh_cu_address address)) \
    X(cuPointerSetAttribute, , (const void *value, unsigned attribute, sh_cu_address address)) \
    X(cuIpcGetMemHandle, , (struct sh_cu_handle *handle, sh_cu_address address)) \
    X(cuIpcOpenMemHandle, _v2, (sh_cu_address *address, struct sh_cu_handle handle, unsigned flags)) \
    X(cuIpcCloseMemHandle, , (sh_cu_address address)) \
    X(cuIpcGetEventHandle, , (struct sh_cu_handle *handle, sh_cu_event event)) \
    X(cuIpcOpenEventHandle, , (sh_cu_event *event, struct sh_cu_handle handle)) \
    X(cuMemcpyAsync, , (sh_cu_address dest, sh_cu_address source, size_t bytes, sh_cu_stream stream)) \
    X(cuMemcpyDtoDAsync, _v2, \
      (sh_cu_address dest, sh_cu_address source, size_t bytes, sh_cu_stream stream)) \
    X(cuMemcpy2DAsync, _v2, (const struct sh_cu_rows *rows, sh_cu_stream stream)) \
    X(cuStreamCreate, , (sh_cu_stream *stream, unsigned flags)) \
    X(cuStreamDestroy, _v2, (sh_cu_stream stream)) \
    X(cuStreamSynchronize, , (sh_cu_stream stream)) \
    X(cuStreamWaitEvent, , (sh_cu_stream stream, sh_cu_event event, unsigned flags)) \
    X(cuThreadExchangeStreamCaptureMode, , (unsigned *mode)) \
    X(cuEventCreate, , (sh_cu_event *event, unsigned flags)) \
    X(cuEventDestroy, _v2, (sh_cu_event event)) \
    X(cuEventRecord, , (sh_cu_event event, sh_cu_stream stream)) \
    X(cuEventSynchronize, , (sh_cu_event event))
/* clang-format on */

#endif
