/* A port's calls into its transport: connecting, starting work, and polling. What the transport is
 * too busy to start waits in a backlog. All calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_WORK_H
#define SH_TRANSPORTS_ENGINE_WORK_H

#include "transports/engine/channel.h"

/* Gives the channel a route, unless it has one. Not from the transport's callbacks. */
void sh_port_connect(struct sh_port *port, struct sh_channel *channel, const void *address,
                     size_t size);
/* The same from the receive callback. What the channel sends meanwhile waits in the backlog. */
void sh_port_connect_after_poll(struct sh_port *port, struct sh_channel *channel,
                                const void *address, size_t size);

/* Starts the work now or later, on its channel's route. */
void sh_work_submit(struct sh_port *port, struct sh_work *work);

/* The same for a transfer that its context has enlisted. */
void sh_work_submit_transfer(struct sh_port *port, struct sh_transfer *transfer);
/* A held transfer (lone.c) either starts, or ends without having started. */
void sh_work_release_held(struct sh_port *port);
void sh_work_withdraw(struct sh_port *port, struct sh_transfer *held);

/* Connects and starts what had to wait. Not from the transport's callbacks. */
void sh_work_catch_up(struct sh_port *port);

/* Polls the transport, then catches up. Returns what the poll did. */
bool sh_work_poll(struct sh_port *port);

/* The transport's upcalls `finished` and `failed`; module.h says what they may do. */
void sh_work_finished(struct sh_work *work);
void sh_port_failed(struct sh_port *port, struct sh_channel *channel, const char *reason);

#endif
