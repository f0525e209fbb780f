#include "transports/engine/buffer.h"

#include "transports/engine/fatal.h"
#include "transports/engine/state.h"

#include <stdlib.h>

enum {
    /* Each class is twice the one before. The last is the largest message. */
    SMALLEST_BUFFER = SH_USUAL_BUFFER >> (SH_SIZE_CLASSES - 2),
    /* Above a port's window, so that a steady stream allocates nothing. */
    BUFFER_BUDGET = 14 << 20,
    /* Of each size, so that a round trip after a pause allocates nothing. */
    SPARES_KEPT = 4
};

static struct sh_buffer *make_buffer(struct sh_port *port, unsigned size_class)
{
    size_t size = sh_network.traits.message_size;
    if (size_class < SH_SIZE_CLASSES - 1)
        size = sh_min(size, (size_t)SMALLEST_BUFFER << size_class);
    struct sh_buffer *buffer = sh_alloc(1, sizeof *buffer + size);
    buffer->work = (struct sh_work){.kind = SH_WORK_SEND, .local = buffer->words};
    buffer->capacity = size;
    buffer->size_class = size_class;
    LIST_INSERT_HEAD(&port->buffers, buffer, made);
    port->buffer_bytes += sizeof *buffer + size;
    return buffer;
}

struct sh_buffer *sh_buffer_take(struct sh_port *port, size_t size)
{
    unsigned size_class = 0;
    while (size_class < SH_SIZE_CLASSES - 1 && size > (size_t)SMALLEST_BUFFER << size_class)
        size_class++;
    struct sh_buffer *buffer = (struct sh_buffer *)port->spare_buffers[size_class];
    if (buffer)
        port->spare_buffers[size_class] = buffer->work.next;
    else
        buffer = make_buffer(port, size_class);
    buffer->taken = true;
    return buffer;
}

/* Not when it is made, since a growing batch passes through many buffers that are never sent. */
void sh_buffer_prepare_to_send(struct sh_channel *channel, struct sh_buffer *buffer)
{
    if (!sh_network.traits.local_regions || buffer->work.region)
        return;
    buffer->work.region = sh_network.transport->add_region(channel->port->endpoint, buffer->words,
                                                           buffer->capacity, SH_WORK_SEND, NULL);
    if (!buffer->work.region) {
        channel->broken = true;
        sh_network_die_later("cannot register a message buffer with %s; raise ulimit -l",
                             sh_network.traits.name);
    }
}

void sh_buffer_give_back(struct sh_port *port, struct sh_buffer *buffer)
{
    buffer->work.next = port->spare_buffers[buffer->size_class];
    port->spare_buffers[buffer->size_class] = &buffer->work;
}

static void free_spare(struct sh_port *port, struct sh_work **link)
{
    struct sh_buffer *buffer = (struct sh_buffer *)*link;
    *link = buffer->work.next;
    LIST_REMOVE(buffer, made);
    port->buffer_bytes -= sizeof *buffer + buffer->capacity;
    if (buffer->work.region)
        sh_network.transport->remove_region(port->endpoint, buffer->work.region);
    free(buffer);
}

/* The smallest first: those are the ones that batches have outgrown. */
void sh_buffers_limit(struct sh_port *port)
{
    for (unsigned size_class = 0;
         port->buffer_bytes > BUFFER_BUDGET && size_class < SH_SIZE_CLASSES;) {
        if (port->spare_buffers[size_class])
            free_spare(port, &port->spare_buffers[size_class]);
        else
            size_class++;
    }
}

void sh_buffers_trim(struct sh_port *port)
{
    for (unsigned size_class = 0; size_class < SH_SIZE_CLASSES; size_class++) {
        struct sh_work **link = &port->spare_buffers[size_class];
        for (unsigned kept = 0; *link;) {
            struct sh_buffer *buffer = (struct sh_buffer *)*link;
            if (!buffer->taken && kept >= SPARES_KEPT) {
                free_spare(port, link);
                continue;
            }
            buffer->taken = false;
            link = &buffer->work.next;
            kept++;
        }
    }
}

void sh_buffers_free(struct sh_port *port)
{
    for (struct sh_buffer *buffer = LIST_FIRST(&port->buffers), *next; buffer; buffer = next) {
        next = LIST_NEXT(buffer, made);
        free(buffer);
    }
}
