#include "runtime/device_transfer.h"

#include "runtime/announce.h"
#include "runtime/target.h"
#include "sshmem/cuda_driver.h"
#include "transports/device/staging.h"

struct route {
    struct sh_staged ends;
    const void *remote;
    size_t remote_span;
    char *mapped; /* NULL if the transfer must be staged */
};

static struct sh_strides simplified(struct sh_strides strides)
{
    bool is_dense = strides.dest == (ptrdiff_t)strides.block && strides.source == strides.dest;
    return is_dense ? sh_one_block(sh_bytes_of(strides.blocks, strides.block)) : strides;
}

static size_t span_of(struct sh_strides strides, bool of_dest)
{
    return sh_span_of_blocks(strides.blocks, (size_t)(of_dest ? strides.dest : strides.source),
                             strides.block);
}

static bool find_route(const struct sh_transfer_call *call, struct route *route)
{
    const char *routine = call->routine;
    const void *remote = call->is_put ? call->dest : call->source;
    struct sh_staged ends = {.routine = routine,
                             .net = call->context->net,
                             .is_put = call->is_put,
                             .local = call->is_put ? (char *)call->source : call->dest,
                             .strides = simplified(call->strides)};
    ends.remote_is_device = sh_is_in_device_heap(remote);
    /* The runtime pairs host memory only with host memory, and so spares the driver a question. */
    if (!ends.remote_is_device && call->context == &sh_runtime_context)
        return false;
    ends.local_is_device = sh_is_device_memory(ends.local);
    if (!ends.remote_is_device && !ends.local_is_device)
        return false;

    size_t span = span_of(ends.strides, call->is_put);
    char *mapped;
    if (ends.remote_is_device) {
        ends.pe = sh_checked_world_pe(routine, call->context, call->pe);
        ends.device_place = sh_require_in_device_heap(routine, remote, span);
        mapped = sh_device_mapped(ends.device_place, ends.pe);
    } else {
        struct sh_reach reach = (call->is_put ? sh_reach_to_write : sh_reach_to_read)(
            routine, call->context, remote, span, call->pe);
        ends.pe = reach.pe;
        ends.host_place = reach.place;
        mapped = reach.mapped;
    }
    *route = (struct route){ends, remote, span, mapped};
    return true;
}

static struct sh_device_copy copy_of(const struct route *route)
{
    const struct sh_staged *ends = &route->ends;
    return (struct sh_device_copy){ends->is_put ? route->mapped : ends->local,
                                   ends->is_put ? ends->local : route->mapped, ends->strides,
                                   ends->local_is_device && ends->remote_is_device};
}

static void copy_mapped(const struct sh_transfer_call *call, const struct route *route)
{
    bool may_be_awaited = call->is_put && !route->ends.remote_is_device;
    sh_device_copy_start(call->routine, copy_of(route));
    if (call->mode == SH_NET_NONBLOCKING && !may_be_awaited) {
        /* Relaxed: a quiet by another thread needs the program's own synchronisation anyway. */
        atomic_store_explicit(&call->context->has_device_copies, true, memory_order_relaxed);
        return;
    }
    sh_device_copies_finish(call->routine);
    if (may_be_awaited)
        sh_announce(route->remote, route->remote_span, route->ends.pe);
}

bool sh_device_transfer(const struct sh_transfer_call *call)
{
    struct route route;
    if (!find_route(call, &route))
        return false;
    if (route.mapped)
        copy_mapped(call, &route);
    else
        sh_stage(&route.ends);
    if (!call->is_put)
        sh_after_get(route.remote, route.remote_span);
    return true;
}

bool sh_device_transfer_on(const struct sh_transfer_call *call, sh_cu_stream stream)
{
    struct route route;
    if (!find_route(call, &route) || !route.mapped || !route.ends.remote_is_device)
        return false;
    if (!route.ends.local_is_device && sh_cuda_memory_at(route.ends.local) == SH_MEMORY_PAGEABLE)
        return false;
    sh_device_copy_on(call->routine, copy_of(&route), stream);
    return true;
}
