/* Filling a channel's open batches, and sending them. All calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_SEND_H
#define SH_TRANSPORTS_ENGINE_SEND_H

#include "transports/engine/channel.h"

/* Each makes room for `bytes` in its open batch: by opening it, growing it, or sending it first.
 * Room for a request may also send other channels' requests. */
void sh_channel_make_room_for_request(struct sh_channel *channel, size_t bytes);
void sh_channel_make_room_for_reply(struct sh_channel *channel, size_t bytes);

/* Whether the batch has to leave before `bytes` more can be added. */
bool sh_open_batch_is_full(const struct sh_open_batch *batch, size_t bytes);

/* Space for a record, whose size is a multiple of a word, in a batch that has the room. */
SH_INLINE uint64_t *sh_open_batch_append(struct sh_open_batch *batch, size_t bytes)
{
    uint64_t *record = batch->cursor;
    batch->cursor += bytes / SH_WORD;
    batch->room -= bytes;
    return record;
}

/* The same for a reply or an address. Returns the space for its data. */
SH_INLINE void *sh_open_batch_append_data(struct sh_open_batch *batch, enum sh_record_kind kind,
                                          size_t size)
{
    uint64_t *record = sh_open_batch_append(batch, SH_WORD + sh_record_padded(size));
    record[0] = sh_record_head(kind, (struct sh_place){.offset = size});
    return record + 1;
}

/* Sends the open batch of requests, or an empty one. */
void sh_channel_send(struct sh_channel *channel);

/* The same, but its last `size` bytes are read from `tail` instead of its buffer. */
void sh_channel_send_with_tail(struct sh_channel *channel, const void *tail, size_t size);

/* Makes sure that the requests up to `upto` have left, and will be acknowledged promptly. */
void sh_channel_request_ack(struct sh_channel *channel, uint64_t upto);

/* Sends the fullest batches of requests until the rest are within the port's budget. */
void sh_channels_send_excess(struct sh_port *port);

/* Has the channel answer its peer no later than `priority` says. */
void sh_channel_schedule(struct sh_channel *channel, enum sh_flush_priority priority);

void sh_channels_flush_slowly(struct sh_port *port, enum sh_flush_priority least);

/* Answers on every channel whose priority is at least `least`. */
SH_INLINE void sh_channels_flush(struct sh_port *port, enum sh_flush_priority least)
{
    if (port->priority >= least)
        sh_channels_flush_slowly(port, least);
}

#endif
