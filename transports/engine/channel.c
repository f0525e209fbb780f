#include "transports/engine/channel.h"

#include "transports/engine/rdma.h"

#include <stdlib.h>

enum {
    /* Every batch of requests uses these on top, so that the window bounds their number too. */
    BATCH_CREDITS = 4096,
    MAX_OPEN_BATCHES = 256,
    FIRST_REPLY_CAPACITY = 4
};

struct sh_out_of_order_batch {
    struct sh_out_of_order_batch *next;
    struct sh_batch_header header;
    size_t size;
    char records[];
};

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
    return *link = port->channels = channel;
}

void sh_channel_free(struct sh_channel *channel)
{
    for (struct sh_out_of_order_batch *batch = channel->out_of_order, *next; batch; batch = next) {
        next = batch->next;
        free(batch);
    }
    for (struct sh_extent_key *key = channel->keys, *next; key; key = next) {
        next = key->next;
        free(key);
    }
    free(channel->awaited);
    free(channel);
}

/* Sending */

static void *append_data(struct sh_channel *channel, enum sh_record_kind kind, size_t size)
{
    uint64_t *record = sh_channel_append(channel, SH_WORD + sh_record_padded(size));
    record[0] = sh_record_head(kind, (struct sh_place){.offset = size});
    return record + 1;
}

static void take_buffer(struct sh_channel *channel, size_t bytes)
{
    struct sh_port *port = channel->port;
    channel->buffer = sh_port_take_buffer(port, sizeof(struct sh_batch_header) + bytes);
    channel->cursor = channel->buffer->words + sizeof(struct sh_batch_header) / SH_WORD;
    channel->room = channel->buffer->capacity - sizeof(struct sh_batch_header);
    port->open_batches++;
    /* The side that speaks first says where to answer, so a target never asks the launcher. */
    if (channel->batches_sent == 0 && channel->batches_executed == 0)
        memcpy(append_data(channel, SH_RECORD_ADDRESS, port->address_size), port->address,
               port->address_size);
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
            channel->acknowledge < SH_FLUSH_AT_POLL)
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
    sh_port_submit(port, work);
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

/* Replies */

static struct sh_awaited_reply *awaited_at(const struct sh_channel *channel, size_t number)
{
    return &channel->awaited[number & (channel->awaited_capacity - 1)];
}

static void grow_awaited(struct sh_channel *channel)
{
    size_t capacity =
        channel->awaited_capacity ? 2 * channel->awaited_capacity : FIRST_REPLY_CAPACITY;
    struct sh_awaited_reply *ring = sh_alloc(capacity, sizeof *ring);
    for (size_t number = channel->replies_taken; number != channel->replies_asked; number++)
        ring[number & (capacity - 1)] = *awaited_at(channel, number);
    free(channel->awaited);
    channel->awaited = ring;
    channel->awaited_capacity = capacity;
}

void sh_channel_await_reply(struct sh_channel *channel, struct sh_awaited_reply reply)
{
    if (channel->replies_asked - channel->replies_taken == channel->awaited_capacity)
        grow_awaited(channel);
    *awaited_at(channel, channel->replies_asked++) = reply;
}

static bool take_reply(struct sh_channel *channel, const void *data, size_t size)
{
    if (channel->replies_taken == channel->replies_asked)
        return false;
    struct sh_awaited_reply reply = *awaited_at(channel, channel->replies_taken++);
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

/* Replies ignore the window: the peer's own window has already counted them. So executing a batch
 * never waits, and two PEs that flood each other cannot deadlock. */
static void *make_reply(struct sh_channel *channel, size_t size)
{
    void *data = append_data(channel, SH_RECORD_REPLY, size);
    if (channel->priority != SH_FLUSH_NOW)
        sh_channel_schedule(channel, SH_FLUSH_NOW);
    return data;
}

/* Receiving */

static bool take_address(struct sh_channel *channel, const void *address, size_t size)
{
    if (size == 0 || size > SH_MAX_ADDRESS)
        return false;
    sh_port_connect_after_poll(channel->port, channel, address, size);
    return true;
}

static _Noreturn void refuse(int pe, const char *fault)
{
    sh_die(NULL, "refused a message from PE %d that %s; run the same program on every PE", pe,
           fault);
}

static void take_acknowledgement(struct sh_channel *channel, uint64_t executed)
{
    uint64_t earlier = atomic_load_explicit(&channel->acknowledged, memory_order_relaxed);
    if (executed == earlier)
        return;
    if (executed < earlier || executed > channel->sent)
        refuse(channel->pe, "acknowledges what was never sent");
    channel->port->credits_used -= executed - earlier;
    /* Release: a waiter that sees this also sees the replies that came before it. */
    atomic_store_explicit(&channel->acknowledged, executed, memory_order_release);
    if (executed == channel->sent && channel->buffer && !channel->in_session)
        sh_channel_schedule(channel, SH_FLUSH_NOW);
}

static void execute(struct sh_channel *channel, const struct sh_batch_header *header,
                    const void *records, size_t size)
{
    const struct sh_batch_target target = {
        .segments = sh_space.own,
        .largest_reply = sh_network.largest_data,
        .reply = make_reply,
        .take_reply = take_reply,
        .take_address = take_address,
        .pack_key = sh_rdma_pack_key,
    };
    channel->batches_executed++;
    const char *fault = sh_batch_execute(&target, channel, records, size);
    if (fault)
        refuse(channel->pe, fault);
    /* The sender's quiet promises that every PE can see the stores that we acknowledge. */
    sh_cpu_complete_stores();
    channel->executed = header->issued;
    if (channel->executed != channel->executed_told)
        sh_channel_schedule(channel, header->acknowledge ? header->acknowledge : SH_FLUSH_ON_TIMER);
    take_acknowledgement(channel, header->executed);
}

static void keep_for_later(struct sh_channel *channel, const struct sh_batch_header *header,
                           const void *records, size_t size)
{
    struct sh_out_of_order_batch **link = &channel->out_of_order;
    while (*link && (*link)->header.sequence < header->sequence)
        link = &(*link)->next;
    /* The copy would stay at the head of the list for ever, and hide the batches behind it. */
    if (*link && (*link)->header.sequence == header->sequence)
        refuse(channel->pe, "came twice");
    struct sh_out_of_order_batch *batch = sh_alloc(1, sizeof *batch + size);
    batch->header = *header;
    batch->size = size;
    memcpy(batch->records, records, size);
    batch->next = *link;
    *link = batch;
}

void sh_channels_receive(struct sh_port *port, const void *message, size_t size)
{
    struct sh_batch_header header = {.pe = UINT32_MAX};
    if (size >= sizeof header)
        memcpy(&header, message, sizeof header);
    if (header.pe >= (uint32_t)sh_network.job->npes || header.port >= SH_MAX_PORTS ||
        header.acknowledge > SH_FLUSH_NOW)
        sh_die(NULL, "refused a message that no PE of this job sent; keep others off this network");
    const char *records = (const char *)message + sizeof header;
    size -= sizeof header;

    struct sh_channel *channel = sh_channel_of(port, (int)header.pe, header.port);
    channel->silence_ns = 0;
    port->progressed = true;
    if (header.sequence < channel->batches_executed)
        refuse(channel->pe, "came twice");
    if (header.sequence > channel->batches_executed) {
        keep_for_later(channel, &header, records, size);
        return;
    }
    execute(channel, &header, records, size);
    while (channel->out_of_order &&
           channel->out_of_order->header.sequence == channel->batches_executed) {
        struct sh_out_of_order_batch *batch = channel->out_of_order;
        execute(channel, &batch->header, batch->records, batch->size);
        channel->out_of_order = batch->next;
        free(batch);
    }
}
