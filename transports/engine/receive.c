#include "transports/engine/receive.h"

#include "transports/engine/fatal.h"
#include "transports/engine/node.h"
#include "transports/engine/nudges.h"
#include "transports/engine/registration.h"
#include "transports/engine/send.h"
#include "transports/engine/state.h"
#include "transports/engine/work.h"

#include <stdlib.h>

/* Replies ignore the window: the peer's own window has already counted them. So executing a batch
 * never waits, and two PEs that flood each other cannot deadlock. */
static void *make_reply(struct sh_channel *channel, size_t size)
{
    size_t bytes = SH_WORD + sh_record_padded(size);
    if (bytes > channel->replies.room)
        sh_channel_make_room_for_reply(channel, bytes);
    return sh_open_batch_append_data(&channel->replies, SH_RECORD_REPLY, size);
}

static bool take_address(struct sh_channel *channel, const void *address, size_t size)
{
    if (size == 0 || size > SH_MAX_ADDRESS)
        return false;
    sh_port_connect_after_poll(channel->port, channel, address, size);
    return true;
}

static void refuse(struct sh_channel *channel, const char *fault)
{
    channel->broken = true;
    sh_network_die_later("refused a message from PE %d that %s; run the same program on every PE",
                         channel->pe, fault);
}

static void take_acknowledgement(struct sh_channel *channel, uint64_t executed)
{
    uint64_t earlier = atomic_load_explicit(&channel->acknowledged, memory_order_relaxed);
    if (executed == earlier)
        return;
    if (executed < earlier || executed > channel->sent) {
        refuse(channel, "acknowledges what was never sent");
        return;
    }
    channel->port->credits_used -= executed - earlier;
    channel->port->credits_sent -= executed - earlier;
    /* Release: a waiter that sees this also sees the replies that came before it. */
    atomic_store_explicit(&channel->acknowledged, executed, memory_order_release);
    if (sh_channel_may_release(channel))
        sh_channel_schedule(channel, SH_FLUSH_NOW);
}

static void execute(struct sh_channel *channel, const struct sh_batch_header *header,
                    const void *records, size_t size)
{
    const struct sh_batch_receiver receiver = {
        .targets = &channel->port->targets,
        .largest_reply = sh_network.largest_data,
        .reply = make_reply,
        .take_reply = sh_channel_take_reply,
        .take_address = take_address,
        .pack_key = sh_registration_pack_key,
        .take_nudge = sh_nudge_take,
    };
    channel->batches_executed++;
    sh_cpu_note_order_through_peers();
    const char *fault = sh_batch_execute(&receiver, channel, header->target_bits, records, size);
    sh_cpu_note_order_through_peers();
    /* The sender's quiet promises that every PE can see the stores that we acknowledge. And a PE
     * that is going to sleep either sees them, or is seen to sleep. */
    sh_cpu_complete_stores();
    sh_node_finish_batch(channel->port, header->wakes);
    if (fault) {
        refuse(channel, fault);
        return;
    }
    channel->port->spinner.arrivals += channel->executed != header->issued;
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
    if (*link && (*link)->header.sequence == header->sequence) {
        refuse(channel, "came twice");
        return;
    }
    struct sh_out_of_order_batch *batch = sh_alloc(1, sizeof *batch + size);
    batch->header = *header;
    batch->size = size;
    memcpy(batch->records, records, size);
    batch->next = *link;
    *link = batch;
}

static void defer(struct sh_channel *channel)
{
    if (channel->is_deferred)
        return;
    channel->is_deferred = true;
    channel->next_deferred = channel->port->deferred;
    channel->port->deferred = channel;
}

/* Registering memory takes milliseconds, and so waits until the transport's poll has returned. */
static void execute_kept(struct sh_channel *channel, bool may_register)
{
    for (struct sh_out_of_order_batch *batch;
         (batch = channel->out_of_order) && !channel->broken &&
         batch->header.sequence == channel->batches_executed;) {
        if (batch->header.asks_for_key && !may_register) {
            defer(channel);
            return;
        }
        execute(channel, &batch->header, batch->records, batch->size);
        channel->out_of_order = batch->next;
        free(batch);
    }
}

void sh_channels_receive(struct sh_port *port, const void *message, size_t size)
{
    struct sh_batch_header header = {.pe = UINT32_MAX};
    if (size >= sizeof header)
        memcpy(&header, message, sizeof header);
    if (header.pe >= (uint32_t)sh_network.job->npes || header.port >= SH_MAX_PORTS ||
        header.acknowledge > SH_FLUSH_NOW) {
        sh_network_die_later(
            "refused a message that no PE of this job sent; keep others off this network");
        return;
    }
    const char *records = (const char *)message + sizeof header;
    size -= sizeof header;

    struct sh_channel *channel = sh_channel_of(port, (int)header.pe, header.port);
    if (SH_UNLIKELY(channel->broken))
        return;
    channel->silence_ns = 0;
    port->progressed = true;
    if (header.sequence < channel->batches_executed) {
        refuse(channel, "came twice");
        return;
    }
    if (header.sequence > channel->batches_executed || header.asks_for_key)
        keep_for_later(channel, &header, records, size);
    else
        execute(channel, &header, records, size);
    if (SH_UNLIKELY(channel->out_of_order))
        execute_kept(channel, false);
}

void sh_channels_execute_deferred(struct sh_port *port)
{
    for (struct sh_channel *channel; (channel = port->deferred);) {
        port->deferred = channel->next_deferred;
        channel->is_deferred = false;
        execute_kept(channel, true);
    }
}
