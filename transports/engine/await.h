/* Waits on one channel. All need the port's lock, and may drop it meanwhile. */
#ifndef SH_TRANSPORTS_ENGINE_AWAIT_H
#define SH_TRANSPORTS_ENGINE_AWAIT_H

#include "transports/engine/channel.h"

/* Waits until the windows are open and the open batch of requests has room. */
void sh_await_room(struct sh_channel *channel, size_t bytes);

/* Waits until the requests up to `upto` are done, and returns without the lock. */
void sh_await_ack_and_unlock(struct sh_channel *channel, uint64_t upto);

/* Waits until all requests so far on the channel are done, and returns without the lock. */
void sh_await_all_and_unlock(struct sh_channel *channel);

/* Waits until the channel's sends so far have read their tails. */
void sh_await_tails(struct sh_channel *channel);

#endif
