/* The CUDA driver, loaded when it is first needed, and the one context that this PE uses. */
#ifndef SH_SSHMEM_CUDA_DRIVER_H
#define SH_SSHMEM_CUDA_DRIVER_H

#include "base/cpu.h"
#include "base/diag.h"
#include "sshmem/cuda_api.h"

#include <stdint.h>

#define SH_CUDA_POINTER(name, suffix, parameters) sh_cu_result(*name) parameters;
extern SH_HIDDEN struct sh_cuda {
    SH_CUDA_CALLS(SH_CUDA_POINTER)
} sh_cuda;
#undef SH_CUDA_POINTER

/* Adopts the calling thread's context, or else the primary one of device 0. One caller at a time.
 */
bool sh_cuda_open(struct sh_error *error);
void sh_cuda_close(void);

/* For a context that has ended: from now on every call fails, and none reaches a dead handle. */
void sh_cuda_abandon(void);

/* Fails if the calling thread has since turned to another device. */
bool sh_cuda_check_device(struct sh_error *error);

/* These call the driver with the PE's context current, from any thread, and leave the thread's own
 * as it was. They give the result; give whether it is a success; or die unless it is. */
#define SH_CUDA(name, ...) \
    (sh_cuda_enter() ? sh_cuda_leave(sh_cuda.name(__VA_ARGS__)) : SH_CUDA_ERROR_DEINITIALIZED)
#define SH_CUDA_TRY(error, name, ...) sh_cuda_check(SH_CUDA(name, __VA_ARGS__), #name, error)
#define SH_CUDA_OR_DIE(routine, name, ...) \
    sh_cuda_require(SH_CUDA(name, __VA_ARGS__), #name, routine)

bool sh_cuda_enter(void);
sh_cu_result sh_cuda_leave(sh_cu_result result);
bool sh_cuda_check(sh_cu_result result, const char *call, struct sh_error *error);
void sh_cuda_require(sh_cu_result result, const char *call, const char *routine);

enum sh_cuda_memory {
    SH_MEMORY_PAGEABLE, /* unknown to the driver */
    SH_MEMORY_OF_BOTH,  /* pinned or managed, so the CPU can touch it too */
    SH_MEMORY_OF_DEVICE
};
enum sh_cuda_memory sh_cuda_memory_at(const void *address);

SH_INLINE sh_cu_address sh_cuda_address(const void *pointer)
{
    return (uintptr_t)pointer;
}

#endif
