/* A context records, for the channels of one port, how far each has to be acknowledged before the
 * context is quiet. All calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_CONTEXT_H
#define SH_TRANSPORTS_ENGINE_CONTEXT_H

#include "transports/engine/await.h"
#include "transports/engine/path.h"
#include "transports/engine/send.h"

struct sh_net_context {
    struct sh_port *port;
    uint64_t *last_issued; /* by a channel's PE, its `issued`; 0 unless that is in `peers` */
    int *peers;
    size_t peer_count;
    atomic_bool busy;           /* quiet has something to do; read without the lock */
    pthread_mutex_t quiet_lock; /* taken before the port's lock */

    bool in_session;
    bool wakes, avoids_gateways; /* see net.h */
    bool may_go_alone;           /* see lone.h */
    atomic_bool fenced;          /* since it was last quiet */
    atomic_bool writing;         /* RDMA writes may be under way */
    unsigned pushes;             /* since the last quiet */
};

/* May drop the lock. */
SH_INLINE struct sh_path sh_net_context_path(struct sh_net_context *context, int pe)
{
    if (SH_UNLIKELY(context->avoids_gateways))
        return (struct sh_path){sh_path_to_owner(context->port, pe), 0};
    return sh_path_to(context->port, pe);
}

/* The channel on which the context may have unfinished requests for `pe`, or NULL. */
SH_INLINE struct sh_channel *sh_net_context_carrier(const struct sh_net_context *context, int pe)
{
    const struct sh_port *port = context->port;
    struct sh_channel *channel =
        context->avoids_gateways ? port->by_pe[pe] : port->paths[pe].channel;
    return channel && context->last_issued[channel->pe] ? channel : NULL;
}

/* A context that pushes this often without a quiet is taken to need no prompt acknowledgements,
 * which halves the messages of collectives. */
enum { SH_PUSHES_WITHOUT_QUIET = 4 };

/* Space for a request of `bytes` whose reply has `reply_bytes`. May drop the lock. */
SH_INLINE uint64_t *sh_net_context_request(struct sh_net_context *context,
                                           struct sh_channel *channel, size_t bytes,
                                           size_t reply_bytes)
{
    if (SH_UNLIKELY(bytes > channel->requests.room || sh_channel_lacks_credits(channel)))
        sh_await_room(channel, bytes);
    uint64_t *record = sh_open_batch_append(&channel->requests, bytes);
    channel->wakes |= context->wakes;
    channel->issued += bytes + reply_bytes;
    channel->port->credits_used += bytes + reply_bytes;
    if (context->pushes < SH_PUSHES_WITHOUT_QUIET)
        channel->acknowledge = SH_FLUSH_AT_POLL;
    if (SH_UNLIKELY(!context->last_issued[channel->pe])) {
        context->peers[context->peer_count++] = channel->pe;
        atomic_store_explicit(&context->busy, true, memory_order_relaxed);
    }
    context->last_issued[channel->pe] = channel->issued;
    return record;
}

#endif
