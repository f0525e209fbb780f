/* When the batches that a port holds leave. All calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_FLUSH_H
#define SH_TRANSPORTS_ENGINE_FLUSH_H

#include "transports/engine/port.h"

/* Many round trips, so that an acknowledgement usually finds a batch to ride in. */
enum { SH_FLUSH_EVERY_NS = 1000000 };

/* Ends the stream, if any, and sends every batch of requests. */
void sh_flush_all(struct sh_port *port);

/* The timer's tick. It may come early. */
void sh_flush_on_timer(struct sh_port *port, uint64_t now);

/* Before the program polls: ticks if it is time to, and notices the end of a stream. */
void sh_flush_if_due(struct sh_port *port, uint64_t now);

/* The program is waiting, perhaps for the answer to something that the port holds. */
void sh_flush_before_wait(struct sh_port *port);

#endif
