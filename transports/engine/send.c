#include "transports/engine/send.h"

#include "transports/engine/buffer.h"
#include "transports/engine/state.h"
#include "transports/engine/work.h"

enum {
    /* Every batch of requests uses these on top, so that the window bounds their number too. */
    BATCH_CREDITS = 4096,
    /* Each holds a buffer however little is in it. This many usual ones make a port's window. */
    MAX_OPEN_BATCHES = 256
};

static void take_buffer(struct sh_channel *channel, size_t bytes)
{
    struct sh_port *port = channel->port;
    channel->buffer = sh_buffer_take(channel, sizeof(struct sh_batch_header) + bytes);
    channel->cursor = channel->buffer->words + sizeof(struct sh_batch_header) / SH_WORD;
    channel->room = channel->buffer->capacity - sizeof(struct sh_batch_header);
    port->open_batches++;
    /* The side that speaks first says where to answer, so a target never asks the launcher. */
    if (channel->batches_sent == 0 && channel->batches_executed == 0)
        memcpy(sh_channel_append_data(channel, SH_RECORD_ADDRESS, port->address_size),
               port->address, port->address_size);
}

void sh_channel_open_batch(struct sh_channel *channel, size_t bytes)
{
    if (channel->port->open_batches >= MAX_OPEN_BATCHES)
        sh_channels_flush(channel->port, SH_FLUSH_BEFORE_WAIT);
    while (bytes > channel->room) {
        if (channel->buffer)
            sh_channel_send(channel);
        take_buffer(channel, bytes);
    }
    sh_channel_schedule(channel, SH_FLUSH_BEFORE_WAIT);
}

static void account_for_batch(struct sh_channel *channel, size_t size)
{
    struct sh_port *port = channel->port;
    if (channel->issued != channel->sent) {
        channel->sent = channel->issued += BATCH_CREDITS;
        port->credits_used += BATCH_CREDITS;
        port->traffic.requests++;
        if (channel->sent - channel->ack_requested > SH_CHANNEL_WINDOW / 4 &&
            channel->acknowledge == SH_FLUSH_NONE)
            channel->acknowledge = SH_FLUSH_AT_POLL;
    } else if (size > sizeof(struct sh_batch_header)) {
        port->traffic.replies++;
    } else {
        port->traffic.acknowledgements++;
    }
    if (channel->acknowledge >= SH_FLUSH_AT_POLL)
        channel->ack_requested = channel->sent;
}

void sh_channel_send_with_tail(struct sh_channel *channel, const void *tail, size_t size)
{
    struct sh_port *port = channel->port;
    if (!channel->buffer)
        take_buffer(channel, 0);
    struct sh_work *work = &channel->buffer->work;
    work->channel = channel;
    work->size = channel->buffer->capacity - channel->room - size;
    work->tail = tail;
    work->tail_size = size;
    channel->tails += size > 0;
    account_for_batch(channel, work->size);
    struct sh_batch_header header = {
        .pe = (uint32_t)sh_network.job->me,
        .port = (uint16_t)port->index,
        .acknowledge = channel->acknowledge,
        .sequence = channel->batches_sent++,
        .issued = channel->sent,
        .executed = channel->executed_told = channel->executed,
    };
    memcpy(work->local, &header, sizeof header);
    channel->buffer = NULL;
    channel->room = 0;
    channel->priority = channel->acknowledge = SH_FLUSH_NONE;
    port->open_batches--;
    sh_work_submit(port, work);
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

void sh_channels_flush_slowly(struct sh_port *port, enum sh_flush_priority least)
{
    port->priority = SH_FLUSH_NONE;
    for (struct sh_channel **link = &port->pending, *channel; (channel = *link);) {
        if (channel->priority >= least)
            sh_channel_send(channel);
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
