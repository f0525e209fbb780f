/* Finding the channel that carries a port's records to a PE, and connecting it on first use. All
 * calls need the port's lock, and may drop it meanwhile. */
#ifndef SH_TRANSPORTS_ENGINE_PATH_H
#define SH_TRANSPORTS_ENGINE_PATH_H

#include "transports/engine/channel.h"

/* A PE that gets this many operations in a row, of all that go through its gateway, is given a
 * channel of its own. That batches as well, and spares a PE that is waiting for them the delay of a
 * gateway that is not. A port takes only so many of these shortcuts. */
enum { SH_SHORTCUT_AFTER = 64, SH_MAX_SHORTCUTS = 16 };

/* The connected channel to `pe` itself. */
struct sh_channel *sh_path_to_owner(struct sh_port *port, int pe);

void sh_path_open(struct sh_port *port, int pe);
void sh_path_try_shortcut(struct sh_port *port, int pe);

/* It stays the same while the port has an operation under way, or the channel a request. */
SH_INLINE struct sh_path sh_path_to(struct sh_port *port, int pe)
{
    const struct sh_path *path = &port->paths[pe];
    if (SH_UNLIKELY(!path->channel))
        sh_path_open(port, pe);
    struct sh_channel *channel = path->channel;
    if (!channel->target_bits)
        return *path;
    channel->repeats = channel->last_pe == pe ? channel->repeats + 1 : 0;
    channel->last_pe = pe;
    if (SH_UNLIKELY(channel->repeats >= SH_SHORTCUT_AFTER && path->target) &&
        !sh_channel_credits_used(channel))
        sh_path_try_shortcut(port, pe);
    return *path;
}

/* Has the next use of each path choose afresh. All channels are idle. Keeps the lock. */
void sh_paths_forget(struct sh_port *port);

#endif
