#include "sshmem/cuda_driver.h"

#include "sshmem/backend.h"

struct sh_cuda sh_cuda;

static sh_cu_context context;
static int device;
static bool is_retained;
static atomic_bool is_abandoned;

bool sh_cuda_check(sh_cu_result result, const char *call, struct sh_error *error)
{
    if (result == SH_CUDA_SUCCESS)
        return true;
    const char *text = NULL;
    sh_cuda.cuGetErrorString(result, &text);
    return sh_fail(error, "%s: %s (CUDA error %u)", call, text ? text : "failed", result);
}

void sh_cuda_require(sh_cu_result result, const char *call, const char *routine)
{
    struct sh_error error;
    if (sh_cuda_check(result, call, &error))
        return;
    sh_die(routine, "%s; %s", error.text,
           result == SH_CUDA_ERROR_DEINITIALIZED
               ? "call shmem_finalize before main returns, and before cudaDeviceReset"
               : "check the sizes of the buffers, the stream, and earlier kernels for faults");
}

static bool load(struct sh_error *error)
{
#define SYMBOL(name, suffix, parameters) {#name #suffix, &sh_cuda.name},
    static const struct sh_symbol symbols[] = {SH_CUDA_CALLS(SYMBOL)};
    return sh_load_library("", SH_CUDA_LIBRARY, symbols, sizeof symbols / sizeof *symbols, error);
}

#define TRY(name, ...) sh_cuda_check(sh_cuda.name(__VA_ARGS__), #name, error)

/* A primary context is retained, so that it outlasts the program's own references. */
static bool choose_context(struct sh_error *error)
{
    sh_cu_context primary = NULL;
    if (!TRY(cuCtxGetCurrent, &context) ||
        !(context ? TRY(cuCtxGetDevice, &device) : TRY(cuDeviceGet, &device, 0)))
        return false;
    is_retained = TRY(cuDevicePrimaryCtxRetain, &primary, device);
    if (context && context != primary)
        sh_cuda_close();
    if (!context)
        context = primary;
    is_abandoned = false;
    return context;
}

bool sh_cuda_open(struct sh_error *error)
{
    if (!load(error))
        return sh_fail(error, "no CUDA driver: %s; run on a host with an NVIDIA GPU and its driver",
                       error->text);
    if (!TRY(cuInit, 0) || !choose_context(error))
        return sh_fail(error, "no usable GPU: %s; check nvidia-smi and CUDA_VISIBLE_DEVICES",
                       error->text);
    return true;
}

void sh_cuda_close(void)
{
    if (is_retained)
        sh_cuda.cuDevicePrimaryCtxRelease(device);
    is_retained = false;
}

bool sh_cuda_check_device(struct sh_error *error)
{
    int current;
    if (sh_cuda.cuCtxGetDevice(&current) != SH_CUDA_SUCCESS || current == device)
        return true;
    return sh_fail(error,
                   "device %d is current, but this PE uses device %d; choose the device before "
                   "the first allocation, and keep it",
                   current, device);
}

void sh_cuda_abandon(void)
{
    is_abandoned = true;
}

bool sh_cuda_enter(void)
{
    return !is_abandoned && sh_cuda.cuCtxPushCurrent(context) == SH_CUDA_SUCCESS;
}

sh_cu_result sh_cuda_leave(sh_cu_result result)
{
    sh_cu_context popped;
    sh_cuda.cuCtxPopCurrent(&popped);
    return result;
}

/* The question needs no context. */
enum sh_cuda_memory sh_cuda_memory_at(const void *address)
{
    unsigned type = 0, is_managed = 0;
    unsigned attributes[] = {SH_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                             SH_CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *values[] = {&type, &is_managed};
    if (sh_cuda.cuPointerGetAttributes(2, attributes, values, sh_cuda_address(address)) !=
            SH_CUDA_SUCCESS ||
        !type)
        return SH_MEMORY_PAGEABLE;
    return type == SH_CU_MEMORYTYPE_DEVICE && !is_managed ? SH_MEMORY_OF_DEVICE : SH_MEMORY_OF_BOTH;
}
