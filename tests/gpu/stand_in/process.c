/* The driver's start and end, its errors, and devices and their contexts. */
#include "tests/gpu/stand_in/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_DEVICES = 64, MAX_DEPTH = 32 };

pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;
struct settings settings;
struct stand_in_counts counts;
_Thread_local bool on_stream_thread;

static sh_cu_result state = SH_CUDA_ERROR_NOT_INITIALIZED;
static bool started;
static struct CUctx_st contexts[MAX_DEVICES];
static _Thread_local sh_cu_context stack[MAX_DEPTH];
static _Thread_local int depth;
static _Thread_local const char *current_call = "a stream";

void die(const char *why)
{
    fprintf(stderr, "stand-in driver, process %d: %s: %s\n", getpid(), current_call, why);
    abort();
}

void *zeroed(size_t bytes)
{
    void *block = calloc(1, bytes);
    if (!block)
        die("out of host memory");
    return block;
}

void *new_handle(void)
{
    static uintptr_t last = 0x1000;
    return (void *)(last += 16);
}

static void lock(void)
{
    pthread_mutex_lock(&big_lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&big_lock);
}

sh_cu_result enter(enum need need, const char *call)
{
    lock();
    current_call = call;
    if (state)
        return state;
    if (on_stream_thread)
        return SH_CUDA_ERROR_NOT_PERMITTED;
    if (need == NEEDS_CONTEXT && !depth)
        return SH_CUDA_ERROR_INVALID_CONTEXT;
    if (need == NEEDS_CONTEXT && !current_context()->references)
        return SH_CUDA_ERROR_CONTEXT_IS_DESTROYED;
    return SH_CUDA_SUCCESS;
}

void leave(const sh_cu_result *entered)
{
    (void)entered;
    unlock();
}

struct stand_in_counts stand_in_counts(void)
{
    lock();
    struct stand_in_counts copy = counts;
    unlock();
    return copy;
}

static size_t setting(const char *name, size_t fallback, size_t most)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return fallback;
    char *end;
    size_t value = strtoull(text, &end, 10);
    if (*end || value > most)
        die("a STAND_IN_ setting is not a plain number in range");
    return value;
}

static void shut_down(void)
{
    lock();
    state = SH_CUDA_ERROR_DEINITIALIZED;
    unlock();
}

/* A child has none of the streams' threads, and cannot use the real driver either. */
static void disown(void)
{
    state = SH_CUDA_ERROR_NOT_INITIALIZED;
    unlock();
}

static sh_cu_result start(void)
{
    settings.devices = setting("STAND_IN_DEVICES", 2, MAX_DEVICES);
    settings.memory = setting("STAND_IN_MEMORY", (size_t)1 << 30, SIZE_MAX / 2);
    settings.no_ipc = setting("STAND_IN_NO_IPC", 0, 1);
    if (!settings.devices)
        return SH_CUDA_ERROR_NO_DEVICE;
    for (int device = 0; device < MAX_DEVICES; device++)
        contexts[device].device = device;
    if (atexit(shut_down) || pthread_atfork(lock, unlock, disown))
        die("cannot register its handlers");
    started = true;
    return state = SH_CUDA_SUCCESS;
}

sh_cu_result cuInit(unsigned flags)
{
    if (flags)
        return SH_CUDA_ERROR_INVALID_VALUE;
    lock();
    current_call = __func__;
    sh_cu_result result = started ? state : start();
    unlock();
    return result;
}

sh_cu_result cuGetErrorString(sh_cu_result error, const char **text)
{
    static const char *const texts[] = {
        [SH_CUDA_SUCCESS] = "no error",
        [SH_CUDA_ERROR_INVALID_VALUE] = "invalid argument",
        [SH_CUDA_ERROR_OUT_OF_MEMORY] = "out of memory",
        [SH_CUDA_ERROR_NOT_INITIALIZED] = "not initialized",
        [SH_CUDA_ERROR_DEINITIALIZED] = "the driver has shut down",
        [SH_CUDA_ERROR_NO_DEVICE] = "no device",
        [SH_CUDA_ERROR_INVALID_DEVICE] = "invalid device",
        [SH_CUDA_ERROR_INVALID_CONTEXT] = "invalid context",
        [SH_CUDA_ERROR_PEER_ACCESS_UNSUPPORTED] = "no peer access between the devices",
        [SH_CUDA_ERROR_INVALID_HANDLE] = "invalid handle",
        [SH_CUDA_ERROR_NOT_READY] = "not ready",
        [SH_CUDA_ERROR_CONTEXT_IS_DESTROYED] = "the context has been destroyed",
        [SH_CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED] = "the memory is registered already",
        [SH_CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED] = "the memory is not registered",
        [SH_CUDA_ERROR_NOT_PERMITTED] = "not permitted"};
    *text = error < sizeof texts / sizeof *texts ? texts[error] : NULL;
    return *text ? SH_CUDA_SUCCESS : SH_CUDA_ERROR_INVALID_VALUE;
}

static bool is_device(int device)
{
    return device >= 0 && (size_t)device < settings.devices;
}

sh_cu_result cuDeviceGetCount(int *count)
{
    ENTER(NEEDS_INIT);
    *count = (int)settings.devices;
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuDeviceGet(int *device, int ordinal)
{
    ENTER(NEEDS_INIT);
    if (!is_device(ordinal))
        return SH_CUDA_ERROR_INVALID_DEVICE;
    *device = ordinal;
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuDevicePrimaryCtxRetain(sh_cu_context *context, int device)
{
    ENTER(NEEDS_INIT);
    if (!is_device(device))
        return SH_CUDA_ERROR_INVALID_DEVICE;
    *context = &contexts[device];
    contexts[device].references++;
    counts.context_references++;
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuDevicePrimaryCtxRelease(int device)
{
    ENTER(NEEDS_INIT);
    if (!is_device(device))
        return SH_CUDA_ERROR_INVALID_DEVICE;
    sh_cu_context context = &contexts[device];
    if (!context->references)
        return SH_CUDA_ERROR_INVALID_CONTEXT;
    counts.context_references--;
    if (--context->references == 0) {
        context->resets++;
        drain_context(context);
    }
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuDevicePrimaryCtxReset(int device)
{
    ENTER(NEEDS_INIT);
    if (!is_device(device))
        return SH_CUDA_ERROR_INVALID_DEVICE;
    contexts[device].resets++;
    drain_context(&contexts[device]);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuThreadExchangeStreamCaptureMode(unsigned *mode)
{
    static _Thread_local unsigned current;
    ENTER(NEEDS_INIT);
    if (*mode > SH_CU_STREAM_CAPTURE_MODE_RELAXED)
        return SH_CUDA_ERROR_INVALID_VALUE;
    unsigned earlier = current;
    current = *mode;
    *mode = earlier;
    return SH_CUDA_SUCCESS;
}

sh_cu_context current_context(void)
{
    return depth ? stack[depth - 1] : NULL;
}

struct owner current_owner(void)
{
    return (struct owner){current_context(), current_context()->resets};
}

bool survives(struct owner owner)
{
    return owner.resets == owner.context->resets;
}

static void push(sh_cu_context context)
{
    uintptr_t offset = (uintptr_t)context - (uintptr_t)contexts;
    if (offset >= settings.devices * sizeof *contexts || offset % sizeof *contexts)
        die("not a context");
    if (depth == MAX_DEPTH)
        die("contexts are pushed and never popped");
    stack[depth++] = context;
}

sh_cu_result cuCtxPushCurrent(sh_cu_context context)
{
    ENTER(NEEDS_INIT);
    if (!context)
        return SH_CUDA_ERROR_INVALID_VALUE;
    push(context);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuCtxPopCurrent(sh_cu_context *context)
{
    ENTER(NEEDS_INIT);
    if (!depth)
        return SH_CUDA_ERROR_INVALID_CONTEXT;
    if (context)
        *context = current_context();
    depth--;
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuCtxSetCurrent(sh_cu_context context)
{
    ENTER(NEEDS_INIT);
    if (depth)
        depth--;
    if (context)
        push(context);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuCtxGetCurrent(sh_cu_context *context)
{
    ENTER(NEEDS_INIT);
    *context = current_context();
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuCtxGetDevice(int *device)
{
    ENTER(NEEDS_CONTEXT);
    *device = current_context()->device;
    return SH_CUDA_SUCCESS;
}
