/* Registering this PE's extents with a port, and their keys. All calls but the last need its lock.
 */
#ifndef SH_TRANSPORTS_ENGINE_REGISTRATION_H
#define SH_TRANSPORTS_ENGINE_REGISTRATION_H

#include "transports/engine/channel.h"

/* Registers an extent when RDMA first touches it. */
const struct sh_extent_region *sh_registration_of(struct sh_port *port, enum sh_segment segment,
                                                  size_t index);

/* Answers a peer's request for a key. False if there is no such extent. */
bool sh_registration_pack_key(struct sh_channel *channel, enum sh_segment segment, size_t extent,
                              struct sh_packed_key *key);

/* After the endpoint has closed. */
void sh_registrations_free(struct sh_port *port);

#endif
