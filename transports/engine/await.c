#include "transports/engine/await.h"

#include "transports/engine/progress.h"
#include "transports/engine/send.h"

/* What the port holds stays there: only the acknowledgements of what has left are needed. */
static void await_credits(struct sh_channel *channel)
{
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (sh_channel_lacks_credits(channel)) {
        if (channel->issued - channel->sent > SH_CHANNEL_WINDOW / 2)
            sh_channel_send(channel);
        sh_channels_send_excess(channel->port);
        sh_progress_pause(channel->port, &wait);
    }
}

void sh_await_room(struct sh_channel *channel, size_t bytes)
{
    struct sh_port *port = channel->port;
    bool is_full = sh_open_batch_is_full(&channel->requests, bytes);
    if (is_full || sh_channel_lacks_credits(channel)) {
        sh_stream_stall(&port->stream);
        if (is_full) {
            channel->acknowledge = SH_FLUSH_NONE; /* the batch that follows it will ask */
            sh_channel_send(channel);
            sh_progress_poll(port); /* a PE that only ever sends still serves its peers */
        }
        await_credits(channel);
        sh_stream_resume(&port->stream);
    }
    if (bytes > channel->requests.room)
        sh_channel_make_room_for_request(channel, bytes);
}

void sh_await_ack_and_unlock(struct sh_channel *channel, uint64_t upto)
{
    sh_channel_request_ack(channel, upto);
    sh_progress_mark_active(channel->port);
    sh_port_unlock(channel->port);
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (!sh_channel_is_acknowledged(channel, upto))
        sh_wait_pause(&wait);
}

void sh_await_all_and_unlock(struct sh_channel *channel)
{
    sh_await_ack_and_unlock(channel, channel->issued);
}

/* The acknowledgement ends the wait even if other threads keep adding tails. */
void sh_await_tails(struct sh_channel *channel)
{
    uint64_t upto = channel->sent;
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (channel->tails && !sh_channel_is_acknowledged(channel, upto))
        sh_progress_pause(channel->port, &wait);
}
