/* Ports' addresses, as the launcher keeps them. No lock may be held: it can block, and end the job.
 */
#ifndef SH_TRANSPORTS_ENGINE_ADDRESS_H
#define SH_TRANSPORTS_ENGINE_ADDRESS_H

#include "transports/engine/port.h"

/* Checks that `pe` uses our transport. Returns its address, for the caller to free. */
void *sh_address_look_up(int pe, size_t *size);
void sh_address_publish(const struct sh_port *port);

#endif
