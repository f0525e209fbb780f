#include "transports/engine/path.h"

#include "transports/engine/address.h"
#include "transports/engine/gateways.h"
#include "transports/engine/progress.h"
#include "transports/engine/work.h"

#include <stdlib.h>

struct sh_channel *sh_path_to_owner(struct sh_port *port, int pe)
{
    struct sh_channel *channel = port->by_pe[pe];
    if (channel && channel->remote_port == 0 && channel->route)
        return channel;
    size_t size;
    sh_stream_stall(&port->stream);
    sh_port_unlock(port); /* the launcher may have to ask another host */
    void *address = sh_address_look_up(pe, &size);
    sh_port_lock(port);
    channel = sh_channel_of(port, pe, 0);
    sh_port_connect(port, channel, address, size);
    free(address);
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (!channel->route) /* the failure is on record, and ends the job */
        sh_progress_pause(port, &wait);
    sh_stream_resume(&port->stream);
    return channel;
}

void sh_path_open(struct sh_port *port, int pe)
{
    struct sh_gateway gateway = sh_gateway_to(pe);
    struct sh_channel *channel = sh_path_to_owner(port, gateway.pe);
    if (port->paths[pe].channel) /* another thread came first */
        return;
    if (gateway.target)
        channel->target_bits = gateway.target_bits;
    port->paths[pe] =
        (struct sh_path){channel, sh_record_target(gateway.target, gateway.target_bits)};
}

/* Nothing on the new path can overtake anything on the old, which is empty. */
static bool may_take_shortcut(const struct sh_port *port, const struct sh_path *path)
{
    return port->shortcuts < SH_MAX_SHORTCUTS && path->target && !port->operations_under_way &&
           !sh_channel_credits_used(path->channel);
}

void sh_path_try_shortcut(struct sh_port *port, int pe)
{
    struct sh_path *path = &port->paths[pe];
    if (!may_take_shortcut(port, path))
        return;
    struct sh_channel *channel = sh_path_to_owner(port, pe);
    if (!may_take_shortcut(port, path))
        return;
    *path = (struct sh_path){channel, 0};
    port->shortcuts++;
}

/* Without gateways, only PEs that have a channel have a path. */
void sh_paths_forget(struct sh_port *port)
{
    for (const struct sh_channel *channel = port->channels; channel; channel = channel->next)
        port->paths[channel->pe] = (struct sh_path){0};
}
