/* Telling a stream of operations from lone ones. A port holds a stream's batches until they are
 * full, however idle their channels. All calls need the port's lock. */
#ifndef SH_TRANSPORTS_ENGINE_STREAM_H
#define SH_TRANSPORTS_ENGINE_STREAM_H

#include "base/cpu.h"

#include <stdbool.h>
#include <stdint.h>

/* The clock is read once in a lap of this many operations. */
enum { SH_STREAM_LAP = 32 };

struct sh_stream {
    bool is_on;
    unsigned operations;
    unsigned stalls;
    uint64_t lap_began_ns; /* 0 before the first */
    uint64_t last_lap_ns, stall_began_ns;
};

/* `batches` is the number that the port holds, in both. */

/* Call when `operations` is a multiple of a lap. */
void sh_stream_begin_lap(struct sh_stream *stream, size_t batches);

/* For a thread that is not issuing the stream. */
bool sh_stream_has_paused(const struct sh_stream *stream, size_t batches, uint64_t now);

/* Around the time that an operation spends on the network, which is no pause of the program's. */
void sh_stream_stall(struct sh_stream *stream);
void sh_stream_resume(struct sh_stream *stream);

SH_INLINE void sh_stream_end(struct sh_stream *stream)
{
    stream->is_on = false;
    stream->operations = 0;
    stream->lap_began_ns = 0;
}

#endif
