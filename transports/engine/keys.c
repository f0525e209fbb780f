#include "transports/engine/keys.h"

#include "transports/engine/state.h"

struct sh_key *sh_key_ask(struct sh_net_context *context, struct sh_channel *channel,
                          struct sh_place place, bool sparingly)
{
    struct sh_packed_key packed;
    *sh_net_context_request(context, channel, SH_WORD, sizeof packed) =
        sh_record_head(sparingly ? SH_RECORD_CHEAP_KEY : SH_RECORD_KEY, place);
    channel->asks_for_key = true;
    sh_channel_await_reply(channel,
                           (struct sh_awaited_reply){(char *)&packed, 0, sizeof packed, 1});
    sh_await_all_and_unlock(channel);
    sh_port_lock(channel->port);

    struct sh_key *key = sh_key_known(channel, place); /* many iterations may have asked at once */
    if (!key)
        key = sh_piece_add(&channel->keys, sh_piece_at(place), sizeof *key);
    key->was_asked_sparingly = sparingly;
    if (!key->remote && packed.size && packed.size <= sizeof packed.bytes) {
        key->base = packed.base;
        key->remote = sh_network.transport->unpack_key(channel->route, &packed);
    }
    return key;
}
