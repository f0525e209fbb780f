/* Who polls the ports: the program's threads while they communicate or wait, and otherwise the
 * progress thread. */
#ifndef SH_TRANSPORTS_ENGINE_PROGRESS_H
#define SH_TRANSPORTS_ENGINE_PROGRESS_H

#include "base/wait.h"
#include "transports/engine/port.h"

void sh_progress_start(void);
void sh_progress_stop(void);

/* The rest are for the program's threads, and need the port's lock. */

/* Call after sending on the port or leaving a batch open there. The progress thread finishes the
 * job if the caller does not come back. */
void sh_progress_mark_active(struct sh_port *port);

/* The same at the end of a non-blocking operation. Unless `more_follow`, it serves a spinner, and
 * may drop the lock for that. */
void sh_progress_after_operation(struct sh_port *port, bool more_follow);

/* If not, an operation that only joins an open batch need not call the above. */
SH_INLINE bool sh_progress_follows_operations(const struct sh_port *port)
{
    return port->armed || port->spinner.phase != SH_SPINNER_UNSUSPECTED;
}

/* The progress thread stays away from a program that keeps sending. So that one has to poll now and
 * then, or it would hold up its node's other PEs, whose gateway it is. */
SH_INLINE bool sh_progress_owes_poll(const struct sh_port *port, uint64_t now)
{
    enum { POLL_EVERY_NS = 100000 };
    return !port->armed && now >= port->polled_ns + POLL_EVERY_NS;
}

/* Polls once, and sends what has been held long enough. */
void sh_progress_poll(struct sh_port *port);

/* One step of a wait on the port. Drops the lock meanwhile. */
void sh_progress_pause(struct sh_port *port, struct sh_wait *wait);

#endif
