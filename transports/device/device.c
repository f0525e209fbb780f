#include "transports/device/device.h"

#include "transports/device/events.h"
#include "transports/device/server.h"
#include "transports/device/state.h"

#include <pthread.h>

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static bool slots_are_pinned;

static bool open_lane(struct sh_lane *lane, struct sh_error *error)
{
    bool is_open = SH_CUDA_TRY(error, cuStreamCreate, &lane->stream, SH_CU_STREAM_NON_BLOCKING);
    for (int i = 0; i < SH_SLOTS && is_open; i++)
        is_open = SH_CUDA_TRY(error, cuEventCreate, &lane->copied[i], SH_CU_EVENT_DISABLE_TIMING);
    return is_open || sh_fail(error, "%s; put fewer PEs on each GPU", error->text);
}

/* Here and below, a call fails where the context has ended first. */
static void close_lane(struct sh_lane *lane)
{
    for (int i = 0; i < SH_SLOTS && lane->copied[i]; i++)
        (void)SH_CUDA(cuEventDestroy, lane->copied[i]);
    if (lane->stream)
        (void)SH_CUDA(cuStreamDestroy, lane->stream);
    *lane = (struct sh_lane){0};
}

static void close_driver(void)
{
    close_lane(&sh_device.own);
    close_lane(&sh_device.server);
    sh_cuda_close();
}

static bool start(const struct sh_job *job, struct sh_device_area *area, bool networked,
                  struct sh_error *error)
{
    if (!sh_cuda_open(error))
        return false;
    if (!open_lane(&sh_device.own, error) || !open_lane(&sh_device.server, error)) {
        close_driver();
        return false;
    }
    slots_are_pinned = SH_CUDA_TRY(error, cuMemHostRegister, &area->slots, sizeof area->slots, 0);
    if (!slots_are_pinned)
        sh_debug("staging through memory that is not pinned: %s", error->text);
    sh_device.job = job;
    sh_device.area = area;
    if (networked) {
        sh_device.net = sh_net_context_create(false);
        sh_net_context_wake_targets(sh_device.net);
    }
    sh_space_note_device(true);
    return true;
}

bool sh_device_start(const struct sh_job *job, struct sh_device_area *area, bool networked,
                     struct sh_error *error)
{
    pthread_mutex_lock(&starting);
    bool has_started = sh_uses_device() || start(job, area, networked, error);
    pthread_mutex_unlock(&starting);
    return has_started;
}

void *sh_device_allocate(struct sh_agreement *call, size_t size)
{
    void *block = sh_device_heap_allocate(call, size, &sh_device.area->extent_key);
    if (sh_device_heap_needs_staging())
        sh_device_server_start();
    return block;
}

void sh_device_free(const char *routine, void *block)
{
    sh_device_finish_streams();
    sh_device_heap_free(routine, block);
}

void sh_device_finish_streams(void)
{
    if (!sh_uses_device())
        return;
    /* The pinning ends with the context: at cudaDeviceReset, or in the driver's exit handler. */
    if (slots_are_pinned && sh_cuda_memory_at(&sh_device.area->slots) == SH_MEMORY_PAGEABLE)
        sh_cuda_abandon();
    (void)SH_CUDA(
        cuCtxSynchronize, ); /* a kernel's fault is for the program's own calls to report */
}

bool sh_device_detach(void)
{
    sh_device_server_stop();
    bool has_events = sh_events_detach();
    return sh_device_heap_detach() || has_events;
}

void sh_device_stop(void)
{
    if (!sh_uses_device())
        return;
    sh_space_note_device(false);
    sh_events_destroy();
    sh_device_heap_destroy();
    if (slots_are_pinned)
        (void)SH_CUDA(cuMemHostUnregister, &sh_device.area->slots);
    close_driver();
    if (sh_device.net)
        sh_net_context_destroy(sh_device.net);
    sh_device.net = NULL;
}
