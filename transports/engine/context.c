#include "transports/engine/context.h"

#include "transports/engine/address.h"
#include "transports/engine/net.h"
#include "transports/engine/progress.h"
#include "transports/engine/work.h"

#include <stdlib.h>

struct sh_channel *sh_net_context_connect(struct sh_net_context *context, int pe)
{
    struct sh_port *port = context->port;
    size_t size;
    sh_port_unlock(port); /* the launcher may have to ask another host */
    void *address = sh_address_look_up(pe, &size);
    sh_port_lock(port);
    struct sh_channel *channel = sh_channel_of(port, pe, 0);
    sh_port_connect(port, channel, address, size);
    free(address);
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (!channel->route) /* the failure is on record, and ends the job */
        sh_progress_pause(port, &wait);
    return channel;
}

void sh_net_context_session(struct sh_net_context *context, bool on, size_t total_ops)
{
    sh_port_lock(context->port);
    context->in_session = on && total_ops > 1;
    if (!on)
        sh_channels_flush(context->port, SH_FLUSH_BEFORE_WAIT);
    sh_progress_mark_active(context->port);
    sh_port_unlock(context->port);
}

void sh_net_push(struct sh_net_context *context, int pe)
{
    struct sh_port *port = context->port;
    sh_port_lock(port);
    if (context->pushes < SH_PUSHES_WITHOUT_QUIET)
        context->pushes++;
    if (context->last_issued[pe] && context->last_issued[pe] > port->by_pe[pe]->sent) {
        sh_channel_send(port->by_pe[pe]);
        sh_progress_mark_active(port);
    }
    sh_port_unlock(port);
}
