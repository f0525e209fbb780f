/* Zero-copy transfers, and asking peers for the keys to them. All calls need the port's lock,
 * and those that wait drop it meanwhile. */
#ifndef SH_TRANSPORTS_ENGINE_RDMA_H
#define SH_TRANSPORTS_ENGINE_RDMA_H

#include "transports/engine/context.h"

/* Starts to move as much of the range as RDMA can, from its beginning, and returns how much that
 * is. The rest is left to batches. It goes to `pe` itself, and never through a gateway. */
size_t sh_rdma_start(struct sh_net_context *context, int pe, enum sh_work_kind kind, char *local,
                     struct sh_place remote, size_t bytes);

/* Waits for the transfers that the context has started so far: on one channel, or on all (NULL). */
void sh_rdma_await(const struct sh_net_context *context, const struct sh_channel *channel);
bool sh_rdma_is_busy(const struct sh_net_context *context);

#endif
