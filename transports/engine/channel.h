/* A channel is the ordered stream of batches between a port here and a port of a peer, in both
 * directions. Replies and acknowledgements ride in the batches that go the other way, in sequence,
 * so an acknowledged request has also been answered. All calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_CHANNEL_H
#define SH_TRANSPORTS_ENGINE_CHANNEL_H

#include "transports/engine/port.h"

enum {
    /* Senders wait while this many credits are in use, which bounds memory at both ends. */
    SH_CHANNEL_WINDOW = 2 << 20,
    SH_PORT_WINDOW = 12 << 20
};

/* Where a reply goes: `blocks` runs of `block` bytes. */
struct sh_awaited_reply {
    char *dest;
    ptrdiff_t stride;
    uint32_t block, blocks;
};

/* A batch that overtook an earlier one. */
struct sh_out_of_order_batch {
    struct sh_out_of_order_batch *next;
    struct sh_batch_header header;
    size_t size;
    char records[];
};

/* A batch that is being filled. */
struct sh_open_batch {
    struct sh_buffer *buffer;
    uint64_t *cursor;
    size_t room;      /* 0 without a buffer */
    size_t last_size; /* of the one before */
};

struct sh_channel {
    struct sh_port *port;
    int pe;
    unsigned remote_port;
    struct sh_route *route;
    bool broken; /* the job is ending for it, and until then it neither sends nor executes */
    struct sh_channel *next, *next_of_pe, *next_pending;

    /* Apart, so that replies can leave while requests gather. */
    struct sh_open_batch requests, replies;
    TAILQ_ENTRY(sh_channel) by_age, by_size;
    enum sh_flush_priority priority;
    bool is_pending;
    bool in_session; /* if so, an acknowledgement does not release the requests */

    /* For the header of the open requests. */
    enum sh_flush_priority acknowledge;
    uint8_t target_bits;
    bool wakes, asks_for_key;

    /* The PE that its last operations were for, and how many in a row. */
    int last_pe;
    unsigned repeats;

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
    bool is_deferred; /* the first of those is next, but waits for the end of the poll */
    struct sh_channel *next_deferred;

    /* See nudges.h. Has written: since the last nudge. */
    bool has_written, has_nudged, was_nudged, is_listed_as_written;
    struct sh_channel *next_written, *next_nudger;

    void *keys; /* a table of pieces */
    unsigned transfers;
    unsigned tails; /* sends that still read a caller's memory */
    uint64_t busy_in_pass;
    uint64_t silence_ns;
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

/* Whether its open requests were only waiting for the earlier ones, and these are done. */
SH_INLINE bool sh_channel_may_release(const struct sh_channel *channel)
{
    return channel->requests.buffer && !channel->in_session && !channel->port->stream.is_on &&
           atomic_load_explicit(&channel->acknowledged, memory_order_relaxed) == channel->sent;
}

/* Acquire, to see the replies that came before the acknowledgement. Needs no lock. */
SH_INLINE bool sh_channel_is_acknowledged(const struct sh_channel *channel, uint64_t upto)
{
    return atomic_load_explicit(&channel->acknowledged, memory_order_acquire) >= upto;
}

/* Notes where the reply to the request just appended goes. */
void sh_channel_await_reply(struct sh_channel *channel, struct sh_awaited_reply reply);

/* Delivers the reply to the oldest unanswered request. False if none of that size is awaited. */
bool sh_channel_take_reply(struct sh_channel *channel, const void *data, size_t size);

#endif
