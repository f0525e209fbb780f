#include "transports/engine/buffer.h"

#include "transports/engine/fatal.h"
#include "transports/engine/state.h"

#include <stdlib.h>

/* Batches of small records gain little beyond this size, and there may be one for every peer. */
enum { USUAL_BUFFER = 32 << 10 };
/* Of each size, so that a round trip after a pause allocates nothing. */
enum { SPARES_KEPT = 4 };

static struct sh_buffer *make_buffer(struct sh_channel *channel, size_t size)
{
    struct sh_port *port = channel->port;
    struct sh_buffer *buffer = sh_alloc(1, sizeof *buffer + size);
    buffer->work = (struct sh_work){.kind = SH_WORK_SEND, .local = buffer->words};
    buffer->capacity = size;
    buffer->taken = true;
    buffer->next_made = port->buffers;
    port->buffers = buffer;
    if (sh_network.traits.local_regions) {
        buffer->work.region = sh_network.transport->add_region(port->endpoint, buffer->words, size,
                                                               SH_WORK_SEND, NULL);
        if (!buffer->work.region) {
            channel->broken = true;
            sh_network_die_later("cannot register a message buffer with %s; raise ulimit -l",
                                 sh_network.traits.name);
        }
    }
    return buffer;
}

struct sh_buffer *sh_buffer_take(struct sh_channel *channel, size_t size)
{
    struct sh_port *port = channel->port;
    size_t largest = sh_network.traits.message_size;
    bool large = size > USUAL_BUFFER;
    struct sh_work *spare = port->spare_buffers[large];
    if (!spare)
        return make_buffer(channel, large || largest < USUAL_BUFFER ? largest : USUAL_BUFFER);
    port->spare_buffers[large] = spare->next;
    struct sh_buffer *buffer = (struct sh_buffer *)spare;
    buffer->taken = true;
    return buffer;
}

void sh_buffer_give_back(struct sh_port *port, struct sh_buffer *buffer)
{
    bool large = buffer->capacity > USUAL_BUFFER;
    buffer->work.next = port->spare_buffers[large];
    port->spare_buffers[large] = &buffer->work;
}

static void expire_idle_spares(struct sh_work **link)
{
    for (unsigned kept = 0; *link;) {
        struct sh_buffer *buffer = (struct sh_buffer *)*link;
        buffer->expired = !buffer->taken && kept >= SPARES_KEPT;
        buffer->taken = false;
        if (buffer->expired) {
            *link = buffer->work.next;
        } else {
            link = &buffer->work.next;
            kept++;
        }
    }
}

void sh_buffers_trim(struct sh_port *port)
{
    expire_idle_spares(&port->spare_buffers[false]);
    expire_idle_spares(&port->spare_buffers[true]);
    for (struct sh_buffer **link = &port->buffers, *buffer; (buffer = *link);) {
        if (!buffer->expired) {
            link = &buffer->next_made;
            continue;
        }
        *link = buffer->next_made;
        if (buffer->work.region)
            sh_network.transport->remove_region(port->endpoint, buffer->work.region);
        free(buffer);
    }
}

void sh_buffers_free(struct sh_port *port)
{
    for (struct sh_buffer *buffer = port->buffers, *next; buffer; buffer = next) {
        next = buffer->next_made;
        free(buffer);
    }
}
