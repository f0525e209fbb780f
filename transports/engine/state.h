/* What all of the engine shares, from sh_net_start to sh_net_stop. */
#ifndef SH_TRANSPORTS_ENGINE_STATE_H
#define SH_TRANSPORTS_ENGINE_STATE_H

#include "base/cpu.h"
#include "base/job.h"
#include "transports/modules/module.h"

#include <stdatomic.h>

/* A thread keeps the ports that it uses as the bits of one word. */
enum { SH_MAX_PORTS = 64 };

struct sh_network {
    const struct sh_job *job;
    const struct sh_transport *transport;
    struct sh_transport_traits traits;
    size_t largest_data;          /* in one record */
    bool endpoints_alter_process; /* opening one changes the process's signals or environment */
    struct sh_port *ports[SH_MAX_PORTS];
    atomic_uint port_count;
    atomic_bool stopping; /* peers may now close their ends */
    int doorbell;         /* an eventfd that ends the progress thread's sleep */
};

extern SH_HIDDEN struct sh_network sh_network;

/* Has the progress thread look at all ports afresh. */
void sh_network_wake(void);

#endif
