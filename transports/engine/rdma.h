/* RDMA transfers. All calls need the port's lock, and those that wait drop it meanwhile. */
#ifndef SH_TRANSPORTS_ENGINE_RDMA_H
#define SH_TRANSPORTS_ENGINE_RDMA_H

#include "transports/engine/keys.h"

/* Starts to move as much of the range as RDMA can, from its beginning, and returns how much that
 * is. The rest is left to batches. It goes to `pe` itself, and never through a gateway. */
size_t sh_rdma_start(struct sh_net_context *context, int pe, enum sh_work_kind kind, char *local,
                     struct sh_place remote, size_t bytes);

/* The steps of starting one: the key covers `touched`, and the transfer goes into a free slot. */
struct sh_transfer sh_rdma_describe(struct sh_channel *channel, const struct sh_key *key,
                                    enum sh_work_kind kind, void *local, struct sh_piece touched);
void sh_rdma_enlist(struct sh_net_context *context, struct sh_transfer *transfer);

/* Waits for the transfer that is in the slot now. */
void sh_rdma_await_one(struct sh_port *port, const struct sh_transfer *transfer);

/* Waits for the transfers that the context has started so far: on one channel, or on all (NULL). */
void sh_rdma_await(const struct sh_net_context *context, const struct sh_channel *channel);
bool sh_rdma_is_busy(const struct sh_net_context *context);

#endif
