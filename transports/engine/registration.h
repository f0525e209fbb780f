/* Registering this PE's memory with a port. All calls but the last need its lock, and none may come
 * from the transport's callbacks. */
#ifndef SH_TRANSPORTS_ENGINE_REGISTRATION_H
#define SH_TRANSPORTS_ENGINE_REGISTRATION_H

#include "transports/engine/channel.h"
#include "transports/engine/piece.h"

struct sh_registration {
    struct sh_piece piece;
    struct sh_region *region; /* NULL if it could not be registered */
    struct sh_packed_key key;
};

/* Registers the piece at a symmetric place when RDMA first touches it. */
const struct sh_registration *sh_registration_of(struct sh_port *port, struct sh_place place);

/* Answers a peer's request for a key, which stays empty if the peer asks `sparingly` and the piece
 * would cost much memory. False if there is no such piece. */
bool sh_registration_pack_key(struct sh_channel *channel, struct sh_place place, bool sparingly,
                              struct sh_packed_key *key);

/* Returns whether the port has its staging memory, and makes that on the first call. */
bool sh_registration_prepare_staging(struct sh_port *port);

/* After the endpoint has closed. */
void sh_registrations_free(struct sh_port *port);

#endif
