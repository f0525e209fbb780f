/* A context records, for the channels of one port, how far each has to be acknowledged before the
 * context is quiet. All calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_CONTEXT_H
#define SH_TRANSPORTS_ENGINE_CONTEXT_H

#include "transports/engine/await.h"
#include "transports/engine/send.h"

struct sh_net_context {
    struct sh_port *port;
    uint64_t *last_issued; /* by PE, its channel's `issued`; 0 unless it is in `targets` */
    int *targets;
    size_t target_count;
    atomic_bool busy;           /* quiet has something to do; read without the lock */
    pthread_mutex_t quiet_lock; /* taken before the port's lock */

    bool in_session;
    atomic_bool fenced;  /* since it was last quiet */
    atomic_bool writing; /* RDMA writes may be under way */
    unsigned pushes;     /* since the last quiet */
};

/* The connected channel to `pe`. May drop the lock. */
struct sh_channel *sh_net_context_connect(struct sh_net_context *context, int pe);

SH_INLINE struct sh_channel *sh_net_context_channel(struct sh_net_context *context, int pe)
{
    struct sh_channel *channel = context->port->by_pe[pe];
    if (SH_LIKELY(channel && channel->remote_port == 0 && channel->route))
        return channel;
    return sh_net_context_connect(context, pe);
}

/* A context that pushes this often without a quiet is taken to need no prompt acknowledgements,
 * which halves the messages of collectives. */
enum { SH_PUSHES_WITHOUT_QUIET = 4 };

/* Space for a request of `bytes` whose reply has `reply_bytes`. May drop the lock. */
SH_INLINE uint64_t *sh_net_context_request(struct sh_net_context *context,
                                           struct sh_channel *channel, size_t bytes,
                                           size_t reply_bytes)
{
    if (SH_UNLIKELY(bytes > channel->room || sh_channel_lacks_credits(channel)))
        sh_await_room(channel, bytes);
    uint64_t *record = sh_channel_append(channel, bytes);
    channel->issued += bytes + reply_bytes;
    channel->port->credits_used += bytes + reply_bytes;
    if (context->pushes < SH_PUSHES_WITHOUT_QUIET)
        channel->acknowledge = SH_FLUSH_AT_POLL;
    if (SH_UNLIKELY(!context->last_issued[channel->pe])) {
        context->targets[context->target_count++] = channel->pe;
        atomic_store_explicit(&context->busy, true, memory_order_relaxed);
    }
    context->last_issued[channel->pe] = channel->issued;
    return record;
}

#endif
