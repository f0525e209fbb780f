/* A port's pool of message buffers. All calls but the last need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_BUFFER_H
#define SH_TRANSPORTS_ENGINE_BUFFER_H

#include "transports/engine/channel.h"

/* Batches of small records gain little beyond this size. */
enum { SH_USUAL_BUFFER = 32 << 10 };

/* A message being filled or sent. */
struct sh_buffer {
    struct sh_work work; /* first, so that the work leads back to its buffer */
    LIST_ENTRY(sh_buffer) made;
    size_t capacity;
    unsigned size_class;
    bool taken; /* since the last trim */
    uint64_t words[];
};

/* One of at least `size` bytes, which is no more than a message. */
struct sh_buffer *sh_buffer_take(struct sh_port *port, size_t size);

/* Registers it if the transport needs that. Failure breaks the channel. */
void sh_buffer_prepare_to_send(struct sh_channel *channel, struct sh_buffer *buffer);

/* Makes it a spare. */
void sh_buffer_give_back(struct sh_port *port, struct sh_buffer *buffer);

/* The next two are not for the transport's callbacks. */

/* Frees spares while the port's buffers take more than their budget. */
void sh_buffers_limit(struct sh_port *port);

/* Frees the spare buffers that nothing has taken since the last call, bar a few. */
void sh_buffers_trim(struct sh_port *port);

/* After the endpoint has closed. */
void sh_buffers_free(struct sh_port *port);

#endif
