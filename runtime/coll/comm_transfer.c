/* A communicator's transfers, on the runtime's context. */
#include "runtime/coll/comm.h"

#include "runtime/transfer.h"

void sh_comm_put(const struct sh_comm *comm, void *dest, const void *source, size_t bytes, int pe)
{
    sh_put(comm->routine, &sh_runtime_context, dest, source, bytes, pe, SH_NET_BLOCKING);
}

void sh_comm_get(const struct sh_comm *comm, void *dest, const void *source, size_t bytes, int pe)
{
    sh_get(comm->routine, &sh_runtime_context, dest, source, bytes, pe, SH_NET_BLOCKING);
}

void *sh_comm_bounce(struct sh_comm *comm)
{
    if (!comm->bounce)
        comm->bounce = sh_alloc(SH_BOUNCE_BYTES, 1);
    return comm->bounce;
}

const void *sh_comm_view(struct sh_comm *comm, const void *source, size_t bytes, int pe)
{
    void *mapped;
    if (sh_direct(source, bytes, pe, &mapped))
        return mapped;
    sh_comm_get(comm, sh_comm_bounce(comm), source, bytes, pe);
    return comm->bounce;
}

void sh_comm_push(int pe)
{
    if (sh_runtime_context.net)
        sh_net_push(sh_runtime_context.net, pe);
}
