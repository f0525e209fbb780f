#include "transports/engine/channel.h"

#include <stdlib.h>

struct sh_channel *sh_channel_of(struct sh_port *port, int pe, unsigned remote_port)
{
    /* The channel to the peer's port 0 stays first, where the fast path looks for it. */
    struct sh_channel **link = &port->by_pe[pe];
    while (*link && (*link)->remote_port < remote_port)
        link = &(*link)->next_of_pe;
    if (*link && (*link)->remote_port == remote_port)
        return *link;
    struct sh_channel *channel = sh_alloc(1, sizeof *channel);
    channel->port = port;
    channel->pe = pe;
    channel->remote_port = remote_port;
    channel->next_of_pe = *link;
    channel->next = port->channels;
    port->channel_count++;
    return *link = port->channels = channel;
}

void sh_channel_free(struct sh_channel *channel)
{
    for (struct sh_out_of_order_batch *batch = channel->out_of_order, *next; batch; batch = next) {
        next = batch->next;
        free(batch);
    }
    sh_piece_table_free(channel->keys);
    free(channel->awaited);
    free(channel);
}

/* Replies */

/* Once a port's rings have this much capacity in all, each keeps only what it needs. */
enum { FIRST_REPLY_CAPACITY = 4, AMPLE_REPLY_CAPACITY = 1 << 18 };

static struct sh_awaited_reply *awaited_at(const struct sh_channel *channel, size_t number)
{
    return &channel->awaited[number & (channel->awaited_capacity - 1)];
}

static void resize_awaited(struct sh_channel *channel, size_t capacity)
{
    struct sh_awaited_reply *ring = sh_alloc(capacity, sizeof *ring);
    for (size_t number = channel->replies_taken; number != channel->replies_asked; number++)
        ring[number & (capacity - 1)] = *awaited_at(channel, number);
    free(channel->awaited);
    channel->awaited = ring;
    channel->port->awaited_capacity += capacity - channel->awaited_capacity;
    channel->awaited_capacity = capacity;
}

void sh_channel_await_reply(struct sh_channel *channel, struct sh_awaited_reply reply)
{
    if (channel->replies_asked - channel->replies_taken == channel->awaited_capacity)
        resize_awaited(channel, sh_max(2 * channel->awaited_capacity, FIRST_REPLY_CAPACITY));
    *awaited_at(channel, channel->replies_asked++) = reply;
}

bool sh_channel_take_reply(struct sh_channel *channel, const void *data, size_t size)
{
    if (channel->replies_taken == channel->replies_asked)
        return false;
    struct sh_awaited_reply reply = *awaited_at(channel, channel->replies_taken++);
    if (SH_UNLIKELY(channel->port->awaited_capacity > AMPLE_REPLY_CAPACITY) &&
        channel->replies_asked - channel->replies_taken < channel->awaited_capacity / 8)
        resize_awaited(channel, channel->awaited_capacity / 4);
    if (size != (size_t)reply.block * reply.blocks)
        return false;
    if (reply.blocks == 1)
        sh_local_copy(reply.dest, data, size);
    else
        sh_local_copy_strided(
            reply.dest, data,
            (struct sh_strides){reply.stride, reply.block, reply.block, reply.blocks});
    return true;
}
