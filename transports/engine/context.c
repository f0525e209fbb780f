#include "transports/engine/context.h"

#include "transports/engine/flush.h"
#include "transports/engine/net.h"
#include "transports/engine/progress.h"

void sh_net_context_wake_targets(struct sh_net_context *context)
{
    context->wakes = true;
    context->may_go_alone = false;
}

void sh_net_context_avoid_gateways(struct sh_net_context *context)
{
    sh_port_lock(context->port);
    context->avoids_gateways = true;
    sh_port_unlock(context->port);
}

void sh_net_context_session(struct sh_net_context *context, bool on, size_t total_ops)
{
    sh_port_lock(context->port);
    context->in_session = on && total_ops > 1;
    if (!on)
        sh_flush_all(context->port);
    sh_progress_mark_active(context->port);
    sh_port_unlock(context->port);
}

void sh_net_push(struct sh_net_context *context, int pe)
{
    struct sh_port *port = context->port;
    sh_port_lock(port);
    if (context->pushes < SH_PUSHES_WITHOUT_QUIET)
        context->pushes++;
    struct sh_channel *channel = sh_net_context_carrier(context, pe);
    if (channel && context->last_issued[channel->pe] > channel->sent) {
        sh_channel_send(channel);
        sh_progress_mark_active(port);
    }
    sh_port_unlock(port);
}
