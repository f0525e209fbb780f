/* The keys to peers' memory. The calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_KEYS_H
#define SH_TRANSPORTS_ENGINE_KEYS_H

#include "transports/engine/context.h"
#include "transports/engine/piece.h"

struct sh_key {
    struct sh_piece piece;
    uint64_t base;
    struct sh_remote_key *remote; /* NULL if RDMA cannot reach the piece */
    bool was_asked_sparingly;
    unsigned refusals; /* for the caller to count */
};

/* NULL if the channel's peer has not been asked. */
SH_INLINE struct sh_key *sh_key_known(const struct sh_channel *channel, struct sh_place place)
{
    return sh_piece_find(&channel->keys, place);
}

/* Asks the peer, and drops the lock until it answers. See sh_registration_pack_key. */
struct sh_key *sh_key_ask(struct sh_net_context *context, struct sh_channel *channel,
                          struct sh_place place, bool sparingly);

#endif
