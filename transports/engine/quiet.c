/* Ordering and completing a context's operations. */
#include "transports/engine/await.h"
#include "transports/engine/errand.h"
#include "transports/engine/net.h"
#include "transports/engine/progress.h"
#include "transports/engine/rdma.h"
#include "transports/engine/work.h"

/* A put that stayed held while the quiet waits could become a record by another thread's doing,
 * and the quiet would not know of that record. */
static void end_burst(struct sh_port *port)
{
    port->lone.burst = (struct sh_burst){0};
    sh_work_release_held(port);
}

static void request_ack_on(const struct sh_net_context *context, struct sh_channel *channel)
{
    if (channel)
        sh_channel_request_ack(channel, context->last_issued[channel->pe]);
}

static void await_ack_on(const struct sh_net_context *context, struct sh_channel *channel)
{
    if (channel && !sh_channel_is_acknowledged(channel, context->last_issued[channel->pe])) {
        sh_await_ack_and_unlock(channel, context->last_issued[channel->pe]);
        sh_port_lock(context->port);
    }
}

/* Other threads may have issued more meanwhile, and those peers stay. */
static void forget_quiet_peers(struct sh_net_context *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < context->peer_count; i++) {
        int pe = context->peers[i];
        if (sh_channel_is_acknowledged(context->port->by_pe[pe], context->last_issued[pe]))
            context->last_issued[pe] = 0;
        else
            context->peers[kept++] = pe;
    }
    context->peer_count = kept;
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
    if (sh_in_iteration()) {
        sh_errand_quiet(context);
        return;
    }
    pthread_mutex_lock(&context->quiet_lock); /* keeps `peers` in place while we wait */
    sh_port_lock(context->port);
    size_t count = context->peer_count;
    context->pushes = 0;
    end_burst(context->port);
    for (size_t i = 0; i < count; i++)
        request_ack_on(context, context->port->by_pe[context->peers[i]]);
    for (size_t i = 0; i < count; i++)
        await_ack_on(context, context->port->by_pe[context->peers[i]]);
    sh_rdma_await(context, NULL);
    forget_quiet_peers(context);
    sh_port_unlock(context->port);
    pthread_mutex_unlock(&context->quiet_lock);
}

void sh_net_quiet_pes(struct sh_net_context *context, const int *pes, size_t count)
{
    if (!atomic_load_explicit(&context->busy, memory_order_acquire))
        return;
    if (sh_in_iteration()) {
        sh_errand_quiet(context);
        return;
    }
    sh_port_lock(context->port);
    end_burst(context->port);
    for (size_t i = 0; i < count; i++)
        request_ack_on(context, sh_net_context_carrier(context, pes[i]));
    for (size_t i = 0; i < count; i++) {
        await_ack_on(context, sh_net_context_carrier(context, pes[i]));
        if (context->port->by_pe[pes[i]]) /* RDMA goes to the PE itself */
            sh_rdma_await(context, context->port->by_pe[pes[i]]);
    }
    sh_port_unlock(context->port);
}

/* All records for a PE take one path in order, so only RDMA needs anything: large writes under way
 * finish here, the next transfer waits for the batches before it, and lone.c heeds the flag. */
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
