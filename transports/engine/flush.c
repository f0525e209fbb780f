#include "transports/engine/flush.h"

#include "transports/engine/send.h"

void sh_flush_on_timer(struct sh_port *port, uint64_t now)
{
    sh_channels_flush(port, SH_FLUSH_ON_TIMER);
    atomic_store_explicit(&port->flushed_ns, now, memory_order_relaxed);
}

void sh_flush_if_due(struct sh_port *port, uint64_t now)
{
    if (atomic_load_explicit(&port->flushed_ns, memory_order_relaxed) + SH_FLUSH_EVERY_NS < now)
        sh_flush_on_timer(port, now);
}

void sh_flush_before_wait(struct sh_port *port)
{
    sh_channels_flush(port, SH_FLUSH_BEFORE_WAIT);
}
