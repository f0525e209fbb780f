#include "transports/engine/flush.h"

#include "transports/engine/send.h"
#include "transports/engine/work.h"

/* While a stream lasts, a tick sends the oldest batch, and one more for every so many. That costs
 * the stream little, and a batch that it has left behind still goes within this many ticks. */
enum { TICKS_FOR_ALL = 1024 };

/* A program that computes between its operations would take many ticks to fill a batch, while the
 * next stage of its pipeline waits. It can spare a twentieth of its time for messages. One that
 * has many batches open is no pipeline, and only looks slow because it shares its CPU. */
enum { SLOW_LAP_NS = SH_STREAM_LAP * 500, SLOW_STREAM_TICK_NS = 200000, PIPELINE_BATCHES = 4 };

static void send_oldest(struct sh_port *port, size_t count)
{
    for (; count && port->held.count; count--)
        sh_channel_send(TAILQ_FIRST(&port->held.by_age));
}

void sh_flush_all(struct sh_port *port)
{
    sh_stream_end(&port->stream);
    sh_work_release_held(port);
    send_oldest(port, SIZE_MAX);
}

/* A thread that queues for the lock may be the stream's. */
static void flush_if_stream_has_paused(struct sh_port *port, uint64_t now)
{
    if (port->stream.is_on && sh_stream_has_paused(&port->stream, port->held.count, now) &&
        !atomic_load_explicit(&port->contenders, memory_order_relaxed))
        sh_flush_all(port);
}

static void age_stream(struct sh_port *port, uint64_t now, uint64_t tick_ns)
{
    if (now < port->held.aged_ns + tick_ns)
        return;
    send_oldest(port, 1 + port->held.count / TICKS_FOR_ALL);
    port->held.aged_ns = now;
}

void sh_flush_on_timer(struct sh_port *port, uint64_t now)
{
    flush_if_stream_has_paused(port, now);
    sh_work_release_held(port);
    if (port->stream.is_on)
        age_stream(port, now, SH_FLUSH_EVERY_NS);
    else
        send_oldest(port, SIZE_MAX);
    sh_channels_flush(port, SH_FLUSH_ON_TIMER);
    atomic_store_explicit(&port->flushed_ns, now, memory_order_relaxed);
}

void sh_flush_if_due(struct sh_port *port, uint64_t now)
{
    if (atomic_load_explicit(&port->flushed_ns, memory_order_relaxed) + SH_FLUSH_EVERY_NS < now)
        sh_flush_on_timer(port, now);
    else
        flush_if_stream_has_paused(port, now);
    if (port->stream.is_on && port->stream.last_lap_ns > SLOW_LAP_NS &&
        port->held.count <= PIPELINE_BATCHES)
        age_stream(port, now, SLOW_STREAM_TICK_NS);
}

/* A stalled stream waits only for batches that have left. */
void sh_flush_before_wait(struct sh_port *port)
{
    if (port->stream.stalls && port->stream.is_on)
        return;
    sh_flush_all(port);
    port->lone.burst = (struct sh_burst){0};
}
