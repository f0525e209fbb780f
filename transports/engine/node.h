/* A gateway's duties to the PEs of its node: it wakes those that it writes to, and notices when
 * one that it answers for has stopped. */
#ifndef SH_TRANSPORTS_ENGINE_NODE_H
#define SH_TRANSPORTS_ENGINE_NODE_H

#include "transports/engine/port.h"

/* Make and free the port's table of targets. */
void sh_node_open(struct sh_port *port);
void sh_node_close(struct sh_port *port);

/* After a batch, whose stores are complete: wakes each PE that it wrote to, if that PE watches what
 * was written, or in any case if `wakes`. Needs the port's lock. */
void sh_node_finish_batch(struct sh_port *port, bool wakes);

/* Each PE shows that it runs by counting in a word of its control segment. SIZE_MAX for none. */
void sh_node_set_pulse(size_t offset);
void sh_node_beat(void);

/* Returns a neighbour that has not run for `seconds` since the port answered for it, or -1.
 * Needs the port's lock. */
int sh_node_find_silent(struct sh_port *port, uint64_t elapsed_ns, double seconds);

#endif
