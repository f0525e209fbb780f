/* Filling a channel's open batch, and deciding when it leaves. All calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_SEND_H
#define SH_TRANSPORTS_ENGINE_SEND_H

#include "transports/engine/channel.h"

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

/* Appends a reply or an address, and returns the space for its data. */
SH_INLINE void *sh_channel_append_data(struct sh_channel *channel, enum sh_record_kind kind,
                                       size_t size)
{
    uint64_t *record = sh_channel_append(channel, SH_WORD + sh_record_padded(size));
    record[0] = sh_record_head(kind, (struct sh_place){.offset = size});
    return record + 1;
}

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

#endif
