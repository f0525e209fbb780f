/* A channel is the ordered stream of batches between a port here and a port of a peer, in both
 * directions. Replies and acknowledgements ride in the batches that go the other way, in sequence,
 * so an acknowledged request has also been answered. All calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_CHANNEL_H
#define SH_TRANSPORTS_ENGINE_CHANNEL_H

#include "transports/engine/port.h"

enum {
    /* Senders wait while this many credits are in use, which bounds memory at both ends. */
    SH_CHANNEL_WINDOW = 2 << 20,
    SH_PORT_WINDOW = 8 << 20
};

/* Where a reply goes: `blocks` runs of `block` bytes. */
struct sh_awaited_reply {
    char *dest;
    ptrdiff_t stride;
    uint32_t block, blocks;
};

struct sh_extent_key;

struct sh_channel {
    struct sh_port *port;
    int pe;
    unsigned remote_port;
    struct sh_route *route;
    struct sh_channel *next, *next_of_pe, *next_pending;

    /* The open batch. */
    struct sh_buffer *buffer;
    uint64_t *cursor;
    size_t room; /* 0 without a buffer */
    enum sh_flush_priority priority;
    enum sh_flush_priority acknowledge; /* what it will ask of the peer */
    bool is_pending;
    bool in_session; /* if so, an acknowledgement does not release it */

    /* Our requests, as running totals of credits. */
    uint64_t issued, sent;
    uint64_t ack_requested;        /* up to here the peer has been asked to acknowledge promptly */
    _Atomic uint64_t acknowledged; /* waiters read it without the lock */
    uint64_t batches_sent;

    /* A ring whose capacity is a power of two. */
    struct sh_awaited_reply *awaited;
    size_t awaited_capacity, replies_asked, replies_taken;

    /* The peer's requests. */
    uint64_t executed, executed_told;
    uint64_t batches_executed;
    struct sh_out_of_order_batch *out_of_order; /* those that overtook others, in sequence */

    struct sh_extent_key *keys;
    unsigned transfers;
    unsigned tails; /* sends that still read a caller's memory */
    uint64_t busy_in_pass;
    uint64_t silence_ns;
};

/* The peer's key to one of its extents. */
struct sh_extent_key {
    struct sh_extent_key *next;
    enum sh_segment segment;
    size_t extent;
    uint64_t base;
    struct sh_remote_key *key; /* NULL if RDMA cannot reach the extent */
};

/* Finds or makes a channel. A new one has no route yet. */
struct sh_channel *sh_channel_of(struct sh_port *port, int pe, unsigned remote_port);
void sh_channel_free(struct sh_channel *channel);

SH_INLINE uint64_t sh_channel_credits_used(const struct sh_channel *channel)
{
    return channel->issued - atomic_load_explicit(&channel->acknowledged, memory_order_relaxed);
}

SH_INLINE bool sh_channel_lacks_credits(const struct sh_channel *channel)
{
    return sh_channel_credits_used(channel) > SH_CHANNEL_WINDOW ||
           channel->port->credits_used > SH_PORT_WINDOW;
}

/* Sends the open batch, if any, and opens one with room for at least `bytes`. */
void sh_channel_open_batch(struct sh_channel *channel, size_t bytes);

/* Space for a record, whose size is a multiple of a word. */
SH_INLINE uint64_t *sh_channel_append(struct sh_channel *channel, size_t bytes)
{
    if (SH_UNLIKELY(bytes > channel->room))
        sh_channel_open_batch(channel, bytes);
    uint64_t *record = channel->cursor;
    channel->cursor += bytes / SH_WORD;
    channel->room -= bytes;
    return record;
}

/* Notes where the reply to the request just appended goes. */
void sh_channel_await_reply(struct sh_channel *channel, struct sh_awaited_reply reply);

/* Sends the open batch, or an empty one. */
void sh_channel_send(struct sh_channel *channel);

/* Sends the open batch, whose last `size` bytes are read from `tail` instead of its buffer. */
void sh_channel_send_with_tail(struct sh_channel *channel, const void *tail, size_t size);

/* Makes sure that the requests up to `upto` have left, and will be acknowledged promptly. */
void sh_channel_request_ack(struct sh_channel *channel, uint64_t upto);

/* Has the next batch leave no later than `priority` says. */
void sh_channel_schedule(struct sh_channel *channel, enum sh_flush_priority priority);

void sh_channels_flush_slowly(struct sh_port *port, enum sh_flush_priority least);

/* Sends on every channel whose priority is at least `least`. */
SH_INLINE void sh_channels_flush(struct sh_port *port, enum sh_flush_priority least)
{
    if (port->priority >= least)
        sh_channels_flush_slowly(port, least);
}

/* For the transport. */
void sh_channels_receive(struct sh_port *port, const void *message, size_t size);

#endif
