/* An RDMA write wakes nobody, so its writer follows it with a message: a nudge. It then sends no
 * other until the target asks, which that does when it goes to sleep on its variables. So a target
 * that computes, polls or is stopped gets one nudge, however many writes. The calls need the port's
 * lock. */
#ifndef SH_TRANSPORTS_ENGINE_NUDGES_H
#define SH_TRANSPORTS_ENGINE_NUDGES_H

#include "transports/engine/channel.h"

/* Sends one right behind a write, unless the target has had it. Another follows the write's end. */
void sh_nudge_early(struct sh_channel *channel);

/* The decoder's upcall. */
void sh_nudge_take(struct sh_channel *channel, bool asks);

/* After a poll: nudges the targets of the writes that have ended, and asks for a sleeper. */
void sh_nudges_exchange(struct sh_port *port);

#endif
