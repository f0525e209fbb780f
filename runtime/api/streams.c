/* Operations in the order of a CUDA stream. */
#include "runtime/api/export.h"
#include "runtime/job/device_start.h"
#include "runtime/transfer.h"
#include "transports/device/events.h"

static void require_device(const char *routine)
{
    struct sh_error error;
    sh_require_init(routine);
    if (!sh_start_device(&error))
        sh_die(routine, "%s", error.text);
}

static void transfer(const char *routine, bool is_put, void *dest, const void *source, size_t bytes,
                     int pe, sh_cu_stream stream)
{
    struct sh_context *context = &sh_default_context;
    require_device(routine);
    struct sh_transfer_call call = {
        routine, context, is_put, dest, source, sh_one_block(bytes), pe, SH_NET_BLOCKING};
    if (!bytes || sh_device_transfer_on(&call, stream))
        return;
    /* The host takes the operation's turn in the stream. */
    sh_device_await_stream(routine, stream);
    if (is_put) {
        sh_put(routine, context, dest, source, bytes, pe, SH_NET_BLOCKING);
        sh_quiet_pes(routine, context, &pe, 1);
    } else {
        sh_get(routine, context, dest, source, bytes, pe, SH_NET_BLOCKING);
    }
}

SH_API(void, shmemx_putmem_on_stream,
       (void *dest, const void *source, size_t nelems, int pe, struct CUstream_st *stream))
{
    transfer(SH_ROUTINE, true, dest, source, nelems, pe, stream);
}

SH_API(void, shmemx_getmem_on_stream,
       (void *dest, const void *source, size_t nelems, int pe, struct CUstream_st *stream))
{
    transfer(SH_ROUTINE, false, dest, source, nelems, pe, stream);
}

SH_API(void, shmemx_barrier_all_on_stream, (struct CUstream_st * stream))
{
    require_device(SH_ROUTINE);
    sh_refuse_in_iteration(SH_ROUTINE);
    sh_drain(&sh_default_context);
    sh_events_barrier(SH_ROUTINE, stream);
}
