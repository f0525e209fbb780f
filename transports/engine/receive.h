/* Executing the batches that arrive, each channel's in sequence. */
#ifndef SH_TRANSPORTS_ENGINE_RECEIVE_H
#define SH_TRANSPORTS_ENGINE_RECEIVE_H

#include "transports/engine/port.h"

/* The transport's upcall `received`, under the port's lock; module.h says what it may do. */
void sh_channels_receive(struct sh_port *port, const void *message, size_t size);

/* After the poll: executes the batches that could not be executed within it. */
void sh_channels_execute_deferred(struct sh_port *port);

#endif
