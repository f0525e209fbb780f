/* The driver's calls for test programs, which link with -lcuda: the library's, and a few more. */
#ifndef TESTS_GPU_DRIVER_H
#define TESTS_GPU_DRIVER_H

#include "sshmem/cuda_api.h"

/* clang-format off */
#define TEST_CUDA_CALLS(X) \
    X(cuDeviceGetCount, , (int *count)) \
    X(cuDevicePrimaryCtxReset, _v2, (int device)) \
    X(cuCtxSetCurrent, , (sh_cu_context context)) \
    X(cuMemGetInfo, _v2, (size_t *available, size_t *total)) \
    X(cuStreamQuery, , (sh_cu_stream stream)) \
    X(cuLaunchHostFunc, , (sh_cu_stream stream, void (*run)(void *), void *argument))
/* clang-format on */

#define DECLARE_CUDA_CALL(name, suffix, parameters) \
    sh_cu_result name parameters __asm__(#name #suffix);
SH_CUDA_CALLS(DECLARE_CUDA_CALL)
TEST_CUDA_CALLS(DECLARE_CUDA_CALL)

enum { SH_CUDA_ERROR_NOT_READY = 600 };

/* The stand-in's kernel launch: in stream order, `run` gets pointers that the CPU can use for the
 * `count` device addresses, and a copy of the `bytes` at `argument`. */
sh_cu_result stand_in_launch(sh_cu_stream stream, void (*run)(void **pointers, void *argument),
                             const sh_cu_address *addresses, size_t count, const void *argument,
                             size_t bytes);

#endif
