#include "transports/engine/nudges.h"

#include "transports/engine/send.h"

/* Among the replies, because it takes no credits and nobody waits for it. */
static void add_record(struct sh_channel *channel, enum sh_record_kind kind)
{
    if (channel->replies.room < SH_WORD)
        sh_channel_make_room_for_reply(channel, SH_WORD);
    *sh_open_batch_append(&channel->replies, SH_WORD) = sh_record_head(kind, (struct sh_place){0});
}

static void nudge(struct sh_channel *channel)
{
    channel->has_nudged = true;
    channel->has_written = false;
    add_record(channel, SH_RECORD_NUDGE);
}

void sh_nudge_early(struct sh_channel *channel)
{
    if (channel->has_nudged)
        return;
    nudge(channel);
    sh_channels_flush(channel->port, SH_FLUSH_NOW);
}

/* Whoever polled wakes this PE's sleepers, as for any message. */
void sh_nudge_take(struct sh_channel *channel, bool asks)
{
    struct sh_port *port = channel->port;
    if (asks) {
        channel->has_nudged = false;
        if (channel->has_written) /* perhaps after the target's last look */
            nudge(channel);
    } else if (!channel->was_nudged) {
        channel->was_nudged = true;
        channel->next_nudger = port->nudgers;
        port->nudgers = channel;
        atomic_store(&port->has_nudgers, true);
    }
}

void sh_nudges_exchange(struct sh_port *port)
{
    for (struct sh_channel *channel; (channel = port->written);) {
        port->written = channel->next_written;
        channel->is_listed_as_written = false;
        if (channel->has_written && !channel->has_nudged)
            nudge(channel);
    }
    if (!port->nudgers || !atomic_load(&port->has_sleeper))
        return;
    atomic_store(&port->has_sleeper, false);
    for (struct sh_channel *channel; (channel = port->nudgers);) {
        port->nudgers = channel->next_nudger;
        channel->was_nudged = false;
        add_record(channel, SH_RECORD_ASK_FOR_NUDGE);
    }
    atomic_store(&port->has_nudgers, false);
}
