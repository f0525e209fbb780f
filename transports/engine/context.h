/* A context is a set of claims on the channels of one port: how far each has to be acknowledged
 * before the context is quiet. All but the set-up calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_CONTEXT_H
#define SH_TRANSPORTS_ENGINE_CONTEXT_H

#include "transports/engine/channel.h"
#include "transports/engine/net.h"

struct sh_net_context {
    struct sh_port *port;
    uint64_t *tickets; /* by PE; 0 unless the PE is in `targets` */
    int *targets;
    size_t target_count;
    atomic_bool busy; /* quiet has something to do; read without the lock */
    pthread_mutex_t quiet_lock;

    bool in_session;
    atomic_bool fenced;  /* since it was last quiet */
    atomic_bool writing; /* RDMA writes may be under way */
    unsigned pushes;     /* since the last quiet */
};

/* The connected channel to `pe`. May drop the lock. */
struct sh_channel *sh_context_connect(struct sh_net_context *context, int pe);

SH_INLINE struct sh_channel *sh_context_channel(struct sh_net_context *context, int pe)
{
    struct sh_channel *channel = context->port->by_pe[pe];
    if (SH_LIKELY(channel && channel->remote_port == 0 && channel->route))
        return channel;
    return sh_context_connect(context, pe);
}

/* Waits until the windows are open and the open batch has room. May drop the lock. */
void sh_context_make_room(struct sh_channel *channel, size_t bytes);

/* A context that pushes this often without a quiet is taken to need no prompt acknowledgements,
 * which halves the messages of collectives. */
enum { SH_PUSHES_WITHOUT_QUIET = 4 };

/* Space for a request of `bytes` whose reply has `reply_bytes`. May drop the lock. */
SH_INLINE uint64_t *sh_context_request(struct sh_net_context *context, struct sh_channel *channel,
                                       size_t bytes, size_t reply_bytes)
{
    if (SH_UNLIKELY(bytes > channel->room || sh_channel_is_held_back(channel)))
        sh_context_make_room(channel, bytes);
    uint64_t *record = sh_channel_append(channel, bytes);
    channel->issued += bytes + reply_bytes;
    channel->port->load += bytes + reply_bytes;
    if (context->pushes < SH_PUSHES_WITHOUT_QUIET)
        channel->acknowledge = SH_URGENCY_POLL;
    if (SH_UNLIKELY(!context->tickets[channel->pe])) {
        context->targets[context->target_count++] = channel->pe;
        atomic_store_explicit(&context->busy, true, memory_order_relaxed);
    }
    context->tickets[channel->pe] = channel->issued;
    return record;
}

/* Waits until all requests so far on the channel are done, and returns without the lock. */
void sh_context_await_and_unlock(struct sh_channel *channel);

/* Waits until the channel's sends so far have read their tails. May drop the lock. */
void sh_context_await_tails(struct sh_channel *channel);

/* Checks that `pe` uses our transport. Returns its address, for the caller to free. */
void *sh_peer_address(int pe, size_t *size);
void sh_publish_address(const struct sh_port *port);

#endif
