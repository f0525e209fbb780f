#include "transports/engine/endpoint.h"

#include "transports/engine/buffer.h"
#include "transports/engine/channel.h"
#include "transports/engine/node.h"
#include "transports/engine/nudges.h"
#include "transports/engine/receive.h"
#include "transports/engine/registration.h"
#include "transports/engine/send.h"
#include "transports/engine/state.h"
#include "transports/engine/work.h"
#include "transports/modules/process_state.h"

#include <stdlib.h>

/* Later endpoints open while the program runs, whose other threads may be setting handlers. So
 * changes are undone then only if the first endpoint has shown that the transport makes some. */
static void open_endpoint(struct sh_port *port, struct sh_error *error)
{
    struct sh_process_state *kept = sh_process_state_keep();
    port->endpoint =
        sh_network.transport->open_endpoint(port, port->address, &port->address_size, error);
    if (atomic_load(&sh_network.port_count) == 0 || sh_network.endpoints_alter_process)
        sh_network.endpoints_alter_process |= sh_process_state_restore(kept);
    else
        sh_process_state_release(kept);
}

struct sh_port *sh_port_open(struct sh_error *error)
{
    struct sh_port *port = sh_alloc(1, sizeof *port);
    open_endpoint(port, error);
    if (!port->endpoint) {
        free(port);
        return NULL;
    }
    pthread_mutex_init(&port->lock, NULL);
    port->by_pe = sh_alloc((size_t)sh_network.job->npes, sizeof(struct sh_channel *));
    port->paths = sh_alloc((size_t)sh_network.job->npes, sizeof *port->paths);
    TAILQ_INIT(&port->held.by_age);
    for (size_t size_class = 0; size_class < SH_SIZE_CLASSES; size_class++)
        TAILQ_INIT(&port->held.by_size[size_class]);
    sh_node_open(port);
    port->backlog_end = &port->backlog;
    port->index = atomic_load(&sh_network.port_count);
    sh_network.ports[port->index] = port;
    atomic_store(&sh_network.port_count, port->index + 1); /* shows the port to other threads */
    return port;
}

void sh_port_close(struct sh_port *port)
{
    sh_network.transport->close_endpoint(port->endpoint);
    for (struct sh_channel *channel = port->channels, *next; channel; channel = next) {
        next = channel->next;
        sh_channel_free(channel);
    }
    sh_buffers_free(port);
    sh_registrations_free(port);
    pthread_mutex_destroy(&port->lock);
    sh_node_close(port);
    free(port->paths);
    free(port->by_pe);
    free(port);
}

bool sh_port_poll(struct sh_port *port)
{
    sh_channels_flush(port, SH_FLUSH_AT_POLL);
    bool active = sh_work_poll(port);
    if (SH_UNLIKELY(port->deferred)) {
        sh_channels_execute_deferred(port);
        sh_work_catch_up(port);
    }
    if (SH_UNLIKELY(port->written || port->nudgers))
        sh_nudges_exchange(port);
    sh_channels_flush(port, SH_FLUSH_NOW);
    sh_buffers_limit(port);
    return active || port->progressed;
}
