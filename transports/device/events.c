#include "transports/device/events.h"

#include "transports/device/copy.h"
#include "transports/device/state.h"

#include <stdlib.h>

/* By PE, in a job of one node. A wait sees the latest record of its event, so two take turns: a PE
 * records one again only after the next barrier, by which all have queued their waits for it. */
static sh_cu_event (*events)[SH_BARRIER_EVENTS];
static bool are_shared;
static size_t barriers;

static bool create_own(struct sh_error *error)
{
    for (int i = 0; i < SH_BARRIER_EVENTS; i++) {
        sh_cu_event created = NULL;
        if (!SH_CUDA_TRY(error, cuEventCreate, &created,
                         SH_CU_EVENT_INTERPROCESS | SH_CU_EVENT_DISABLE_TIMING))
            return false;
        events[sh_device.job->me][i] = created;
        if (!SH_CUDA_TRY(error, cuIpcGetEventHandle, &sh_device.area->event_keys[i], created))
            return false;
    }
    return true;
}

static bool open_others(struct sh_error *error)
{
    struct sh_place place = sh_place_in_control(sh_device.area->event_keys);
    for (int pe = 0; pe < sh_device.job->npes; pe++) {
        const struct sh_cu_handle *keys = sh_mapped(place, 1, pe);
        if (!keys)
            return sh_fail(error, "PE %d shares no host memory with this PE", pe);
        for (int i = 0; i < SH_BARRIER_EVENTS && pe != sh_device.job->me; i++) {
            sh_cu_event opened = NULL;
            if (!SH_CUDA_TRY(error, cuIpcOpenEventHandle, &opened, keys[i]))
                return false;
            events[pe][i] = opened;
        }
    }
    return true;
}

static void exchange(const char *routine)
{
    struct sh_agreement call;
    sh_agreement_begin(&call, sh_device.job, routine, 0);
    events = sh_alloc((size_t)sh_device.job->npes, sizeof *events);
    are_shared =
        sh_agree(&call, create_own(&call.error)) && sh_agree(&call, open_others(&call.error));
    if (call.reports)
        sh_debug("barriers on streams will block the hosts: %s", call.error.text);
}

void sh_events_barrier(const char *routine, sh_cu_stream stream)
{
    const struct sh_job *job = sh_device.job;
    if (!events && job->node_size == job->npes)
        exchange(routine);
    if (!are_shared) {
        sh_device_await_stream(routine, stream);
        job->agree_max(routine, NULL, 0);
        return;
    }
    size_t turn = barriers++ % SH_BARRIER_EVENTS;
    SH_CUDA_OR_DIE(routine, cuEventRecord, events[job->me][turn], stream);
    job->agree_max(routine, NULL, 0); /* a wait that came before the record would miss it */
    for (int pe = 0; pe < job->npes; pe++) {
        if (pe != job->me)
            SH_CUDA_OR_DIE(routine, cuStreamWaitEvent, stream, events[pe][turn], 0);
    }
}

static void destroy_events_of(int pe)
{
    for (int i = 0; i < SH_BARRIER_EVENTS && events[pe][i]; i++)
        (void)SH_CUDA(cuEventDestroy, events[pe][i]);
}

bool sh_events_detach(void)
{
    for (int pe = 0; events && pe < sh_device.job->npes; pe++) {
        if (pe != sh_device.job->me)
            destroy_events_of(pe);
    }
    return events;
}

void sh_events_destroy(void)
{
    if (events)
        destroy_events_of(sh_device.job->me);
    free(events);
    events = NULL;
    are_shared = false;
    barriers = 0;
}
