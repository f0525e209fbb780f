#include "transports/engine/port.h"

void sh_port_lock_slowly(struct sh_port *port)
{
    atomic_fetch_add_explicit(&port->contenders, 1, memory_order_relaxed);
    pthread_mutex_lock(&port->lock);
    atomic_fetch_sub_explicit(&port->contenders, 1, memory_order_relaxed);
}
