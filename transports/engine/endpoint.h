/* Opening, polling and closing a port's endpoint. */
#ifndef SH_TRANSPORTS_ENGINE_ENDPOINT_H
#define SH_TRANSPORTS_ENGINE_ENDPOINT_H

#include "transports/engine/port.h"

/* Adds a port to sh_network. One thread at a time. NULL on failure. */
struct sh_port *sh_port_open(struct sh_error *error);
void sh_port_close(struct sh_port *port);

/* Receives and executes what has arrived. Returns whether anything happened. Needs the lock. */
bool sh_port_poll(struct sh_port *port);

#endif
