/* Ordering and completing a context's operations. */
#include "transports/engine/await.h"
#include "transports/engine/net.h"
#include "transports/engine/progress.h"
#include "transports/engine/rdma.h"

static void request_ack_from(const struct sh_net_context *context, int pe)
{
    if (context->last_issued[pe])
        sh_channel_request_ack(context->port->by_pe[pe], context->last_issued[pe]);
}

static void await_target(const struct sh_net_context *context, int pe)
{
    struct sh_channel *channel = context->port->by_pe[pe];
    if (context->last_issued[pe] &&
        !sh_channel_is_acknowledged(channel, context->last_issued[pe])) {
        sh_await_ack_and_unlock(channel, context->last_issued[pe]);
        sh_port_lock(context->port);
    }
}

/* Other threads may have issued more meanwhile, and those targets stay. */
static void forget_quiet_targets(struct sh_net_context *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < context->target_count; i++) {
        int pe = context->targets[i];
        if (sh_channel_is_acknowledged(context->port->by_pe[pe], context->last_issued[pe]))
            context->last_issued[pe] = 0;
        else
            context->targets[kept++] = pe;
    }
    context->target_count = kept;
    if (kept || sh_rdma_is_busy(context))
        return;
    atomic_store_explicit(&context->fenced, false, memory_order_relaxed);
    atomic_store_explicit(&context->writing, false, memory_order_relaxed);
    /* Release: a thread that finds nothing to do still sees the data that has been fetched. */
    atomic_store_explicit(&context->busy, false, memory_order_release);
}

void sh_net_quiet(struct sh_net_context *context)
{
    if (!atomic_load_explicit(&context->busy, memory_order_acquire))
        return;
    pthread_mutex_lock(&context->quiet_lock); /* keeps `targets` in place while we wait */
    sh_port_lock(context->port);
    size_t count = context->target_count;
    context->pushes = 0;
    for (size_t i = 0; i < count; i++)
        request_ack_from(context, context->targets[i]);
    for (size_t i = 0; i < count; i++)
        await_target(context, context->targets[i]);
    sh_rdma_await(context, NULL);
    forget_quiet_targets(context);
    sh_port_unlock(context->port);
    pthread_mutex_unlock(&context->quiet_lock);
}

void sh_net_quiet_pes(struct sh_net_context *context, const int *pes, size_t count)
{
    if (!atomic_load_explicit(&context->busy, memory_order_acquire))
        return;
    sh_port_lock(context->port);
    for (size_t i = 0; i < count; i++)
        request_ack_from(context, pes[i]);
    for (size_t i = 0; i < count; i++) {
        await_target(context, pes[i]);
        if (context->port->by_pe[pes[i]])
            sh_rdma_await(context, context->port->by_pe[pes[i]]);
    }
    sh_port_unlock(context->port);
}

/* Batches are executed in order, so only RDMA needs anything: writes under way finish here, and
 * the next transfer waits for the batches before it. */
void sh_net_fence(struct sh_net_context *context)
{
    atomic_store_explicit(&context->fenced, true, memory_order_relaxed);
    if (!atomic_load_explicit(&context->writing, memory_order_relaxed))
        return;
    sh_port_lock(context->port);
    sh_rdma_await(context, NULL);
    if (!sh_rdma_is_busy(context))
        atomic_store_explicit(&context->writing, false, memory_order_relaxed);
    sh_port_unlock(context->port);
}
