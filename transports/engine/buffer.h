/* A port's pool of message buffers. All calls but the last need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_BUFFER_H
#define SH_TRANSPORTS_ENGINE_BUFFER_H

#include "transports/engine/channel.h"

/* A message being filled or sent. */
struct sh_buffer {
    struct sh_work work; /* first, so that the work leads back to its buffer */
    struct sh_buffer *next_made;
    size_t capacity;
    bool taken;   /* since the last trim */
    bool expired; /* during a trim */
    uint64_t words[];
};

/* One of at least `size` bytes. If it cannot be registered, it can be filled all the same, but the
 * channel is broken. */
struct sh_buffer *sh_buffer_take(struct sh_channel *channel, size_t size);

/* Makes it a spare. */
void sh_buffer_give_back(struct sh_port *port, struct sh_buffer *buffer);

/* Frees the spare buffers that nothing has taken since the last call, bar a few. */
void sh_buffers_trim(struct sh_port *port);

/* After the endpoint has closed. */
void sh_buffers_free(struct sh_port *port);

#endif
