#include "transports/engine/send.h"

#include "transports/engine/buffer.h"
#include "transports/engine/state.h"
#include "transports/engine/work.h"

enum {
    HEADER = sizeof(struct sh_batch_header),
    /* Every batch of requests uses these on top, so that the window bounds their number too. */
    BATCH_CREDITS = 4096,
    /* For a port's open batches of requests. The rest of its window keeps the network busy. */
    HELD_CREDITS = SH_PORT_WINDOW / 3 * 2,
    HELD_BYTES = SH_PORT_WINDOW,
    /* With so many peers that this is more, the smallest buffers would otherwise push each other
     * out with one record in them. A connection costs several times as much. */
    HELD_BYTES_PER_CHANNEL = 1024
};

static size_t size_of(const struct sh_open_batch *batch)
{
    return batch->buffer ? batch->buffer->capacity - batch->room : HEADER;
}

bool sh_open_batch_is_full(const struct sh_open_batch *batch, size_t bytes)
{
    return batch->buffer && bytes > batch->room &&
           size_of(batch) + bytes > sh_min(SH_USUAL_BUFFER, sh_network.traits.message_size);
}

/* Opens the batch, or moves it to a larger buffer. While memory is plentiful, a batch starts as
 * large as the last one ended, which spares a steady stream the copying. */
static void enlarge(struct sh_port *port, struct sh_open_batch *batch, size_t bytes)
{
    size_t size = size_of(batch);
    size_t expected = port->held.bytes < HELD_BYTES / 4 ? batch->last_size : 0;
    struct sh_buffer *buffer = sh_buffer_take(port, sh_max(size + bytes, expected));
    if (batch->buffer) {
        memcpy(buffer->words, batch->buffer->words, size);
        sh_buffer_give_back(port, batch->buffer);
    }
    batch->buffer = buffer;
    batch->cursor = buffer->words + size / SH_WORD;
    batch->room = buffer->capacity - size;
}

/* The port's lists of the channels that hold requests */

static void list_by_size(struct sh_channel *channel)
{
    const struct sh_buffer *buffer = channel->requests.buffer;
    TAILQ_INSERT_TAIL(&channel->port->held.by_size[buffer->size_class], channel, by_size);
    channel->port->held.bytes += sizeof *buffer + buffer->capacity;
}

static void unlist_by_size(struct sh_channel *channel)
{
    const struct sh_buffer *buffer = channel->requests.buffer;
    TAILQ_REMOVE(&channel->port->held.by_size[buffer->size_class], channel, by_size);
    channel->port->held.bytes -= sizeof *buffer + buffer->capacity;
}

static void grow_requests(struct sh_channel *channel, size_t bytes)
{
    unlist_by_size(channel);
    enlarge(channel->port, &channel->requests, bytes);
    list_by_size(channel);
}

static void open_requests(struct sh_channel *channel, size_t bytes)
{
    struct sh_port *port = channel->port;
    /* The side that speaks first says where to answer, so a target never asks the launcher. */
    bool speaks_first = channel->batches_sent == 0 && channel->batches_executed == 0;
    enlarge(port, &channel->requests,
            speaks_first ? SH_WORD + sh_record_padded(port->address_size) : bytes);
    if (speaks_first)
        memcpy(sh_open_batch_append_data(&channel->requests, SH_RECORD_ADDRESS, port->address_size),
               port->address, port->address_size);
    list_by_size(channel);
    TAILQ_INSERT_TAIL(&port->held.by_age, channel, by_age);
    port->held.count++;
}

static void close_requests(struct sh_channel *channel)
{
    unlist_by_size(channel);
    TAILQ_REMOVE(&channel->port->held.by_age, channel, by_age);
    channel->port->held.count--;
}

/* Sending */

/* Every batch acknowledges all that the channel has executed. */
static void submit(struct sh_channel *channel, struct sh_open_batch *batch,
                   struct sh_batch_header header, const void *tail, size_t tail_size)
{
    struct sh_work *work = &batch->buffer->work;
    work->channel = channel;
    work->size = size_of(batch) - tail_size;
    work->tail = tail;
    work->tail_size = tail_size;
    channel->tails += tail_size > 0;
    header.pe = (uint32_t)sh_network.job->me;
    header.port = (uint8_t)channel->port->index;
    header.sequence = channel->batches_sent++;
    header.issued = channel->sent;
    header.executed = channel->executed_told = channel->executed;
    memcpy(work->local, &header, sizeof header);
    sh_buffer_prepare_to_send(channel, batch->buffer);
    *batch = (struct sh_open_batch){.last_size = sh_min(work->size, SH_USUAL_BUFFER)};
    channel->priority = SH_FLUSH_NONE;
    sh_work_submit(channel->port, work);
}

/* Or a bare acknowledgement. */
static void send_replies(struct sh_channel *channel)
{
    struct sh_port *port = channel->port;
    if (channel->replies.buffer) {
        port->traffic.replies++;
    } else {
        port->traffic.acknowledgements++;
        enlarge(port, &channel->replies, 0);
    }
    submit(channel, &channel->replies, (struct sh_batch_header){0}, NULL, 0);
}

static void account_for_requests(struct sh_channel *channel)
{
    struct sh_port *port = channel->port;
    if (channel->issued != channel->sent) {
        channel->issued += BATCH_CREDITS;
        port->credits_used += BATCH_CREDITS;
        port->credits_sent += channel->issued - channel->sent;
        channel->sent = channel->issued;
        port->traffic.requests++;
        if (channel->sent - channel->ack_requested > SH_CHANNEL_WINDOW / 4 &&
            channel->acknowledge == SH_FLUSH_NONE)
            channel->acknowledge = SH_FLUSH_AT_POLL;
    } else {
        port->traffic.acknowledgements++;
    }
    if (channel->acknowledge >= SH_FLUSH_AT_POLL)
        channel->ack_requested = channel->sent;
}

void sh_channel_send_with_tail(struct sh_channel *channel, const void *tail, size_t size)
{
    if (channel->replies.buffer) /* they must not fall behind their acknowledgement */
        send_replies(channel);
    if (!channel->requests.buffer)
        open_requests(channel, 0);
    close_requests(channel);
    account_for_requests(channel);
    struct sh_batch_header header = {.acknowledge = channel->acknowledge,
                                     .target_bits = channel->target_bits,
                                     .wakes = channel->wakes,
                                     .asks_for_key = channel->asks_for_key};
    channel->acknowledge = SH_FLUSH_NONE;
    channel->wakes = channel->asks_for_key = false;
    submit(channel, &channel->requests, header, tail, size);
}

void sh_channel_send(struct sh_channel *channel)
{
    sh_channel_send_with_tail(channel, NULL, 0);
}

void sh_channel_request_ack(struct sh_channel *channel, uint64_t upto)
{
    if (channel->ack_requested >= upto ||
        atomic_load_explicit(&channel->acknowledged, memory_order_relaxed) >= upto)
        return;
    channel->acknowledge = SH_FLUSH_NOW;
    sh_channel_send(channel);
}

/* The batch that has been longest in the largest buffers has had the most time to fill one. */
void sh_channels_send_excess(struct sh_port *port)
{
    unsigned size_class = SH_SIZE_CLASSES - 1;
    size_t budget = sh_max(HELD_BYTES, port->channel_count * HELD_BYTES_PER_CHANNEL);
    while (port->held.count &&
           (port->held.bytes > budget || port->credits_used - port->credits_sent > HELD_CREDITS)) {
        while (TAILQ_EMPTY(&port->held.by_size[size_class]))
            size_class--;
        sh_channel_send(TAILQ_FIRST(&port->held.by_size[size_class]));
    }
}

/* Filling */

void sh_channel_make_room_for_request(struct sh_channel *channel, size_t bytes)
{
    sh_channels_send_excess(channel->port);
    while (bytes > channel->requests.room) {
        if (!channel->requests.buffer)
            open_requests(channel, bytes);
        else if (sh_open_batch_is_full(&channel->requests, bytes))
            sh_channel_send(channel);
        else
            grow_requests(channel, bytes);
    }
}

void sh_channel_make_room_for_reply(struct sh_channel *channel, size_t bytes)
{
    if (sh_open_batch_is_full(&channel->replies, bytes))
        send_replies(channel);
    enlarge(channel->port, &channel->replies, bytes);
    sh_channel_schedule(channel, SH_FLUSH_NOW);
}

/* Answering */

void sh_channel_schedule(struct sh_channel *channel, enum sh_flush_priority priority)
{
    struct sh_port *port = channel->port;
    if (channel->priority < priority)
        channel->priority = priority;
    if (port->priority < priority)
        port->priority = priority;
    if (!channel->is_pending) {
        channel->is_pending = true;
        channel->next_pending = port->pending;
        port->pending = channel;
    }
}

/* Requests take the place of a bare acknowledgement, but not a stream's: two PEs that stream at
 * each other would cut each other's batches short. */
static void answer(struct sh_channel *channel)
{
    bool spares_a_message = channel->requests.buffer && !channel->replies.buffer;
    if (sh_channel_may_release(channel) || (spares_a_message && !channel->port->stream.is_on))
        sh_channel_send(channel);
    else
        send_replies(channel);
}

void sh_channels_flush_slowly(struct sh_port *port, enum sh_flush_priority least)
{
    port->priority = SH_FLUSH_NONE;
    for (struct sh_channel **link = &port->pending, *channel; (channel = *link);) {
        if (channel->priority >= least)
            answer(channel);
        if (channel->priority == SH_FLUSH_NONE) {
            channel->is_pending = false;
            *link = channel->next_pending;
        } else {
            port->priority =
                channel->priority > port->priority ? channel->priority : port->priority;
            link = &channel->next_pending;
        }
    }
}
