#include "transports/engine/stream.h"

#include "base/machine.h"
#include "base/range.h"

enum {
    /* About what a message costs its sender on TCP. */
    MESSAGE_NS = 10000,
    /* Operations that come more slowly can afford a message each. */
    SLOWEST_LAP_NS = SH_STREAM_LAP * MESSAGE_NS * 3 / 2,
    MISSED_LAPS = 4
};

/* A stream may pause for as long as sending all its batches would take. So losing the CPU for a
 * moment does not cost thousands of messages, and a stream's end delays a few batches little. */
static bool is_overdue(const struct sh_stream *stream, size_t batches, uint64_t now,
                       uint64_t lap_ns)
{
    return now > stream->lap_began_ns + lap_ns + batches * MESSAGE_NS;
}

void sh_stream_begin_lap(struct sh_stream *stream, size_t batches)
{
    uint64_t now = sh_now_ns();
    stream->is_on = stream->lap_began_ns && !is_overdue(stream, batches, now, SLOWEST_LAP_NS);
    stream->last_lap_ns = now - stream->lap_began_ns;
    stream->lap_began_ns = stream->stall_began_ns = now; /* another thread may be stalled */
}

bool sh_stream_has_paused(const struct sh_stream *stream, size_t batches, uint64_t now)
{
    return !stream->stalls && is_overdue(stream, batches, now,
                                         sh_min(MISSED_LAPS * stream->last_lap_ns, SLOWEST_LAP_NS));
}

void sh_stream_stall(struct sh_stream *stream)
{
    if (stream->stalls++ == 0)
        stream->stall_began_ns = sh_now_ns();
}

void sh_stream_resume(struct sh_stream *stream)
{
    if (--stream->stalls == 0 && stream->lap_began_ns)
        stream->lap_began_ns += sh_now_ns() - stream->stall_began_ns;
}
