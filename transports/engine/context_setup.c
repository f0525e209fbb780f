/* Creating and destroying contexts, and giving each a port. */
#include "transports/engine/context.h"
#include "transports/engine/descriptors.h"
#include "transports/engine/endpoint.h"
#include "transports/engine/net.h"
#include "transports/engine/progress.h"
#include "transports/engine/state.h"

#include <stdlib.h>

/* Guards opening ports, and their counts of contexts. Never held together with a port's lock. */
static pthread_mutex_t ports_lock = PTHREAD_MUTEX_INITIALIZER;

/* An unused private port, else a new one, else the least used. */
static struct sh_port *find_private_port(void)
{
    unsigned count = atomic_load(&sh_network.port_count);
    struct sh_port *best = sh_network.ports[count - 1];
    for (unsigned index = 1; index < count; index++)
        if (sh_network.ports[index]->contexts < best->contexts)
            best = sh_network.ports[index];
    if ((best->index && !best->contexts) || count == SH_MAX_PORTS)
        return best;
    struct sh_error error;
    struct sh_port *port = sh_descriptors_suffice(count + 1, &error) ? sh_port_open(&error) : NULL;
    if (!port) {
        sh_debug("a private context has to share its network resources: %s", error.text);
        return best;
    }
    sh_network_wake();
    return port;
}

struct sh_net_context *sh_net_context_create(bool exclusive)
{
    struct sh_net_context *context = sh_alloc(1, sizeof *context);
    context->last_issued = sh_alloc((size_t)sh_network.job->npes, sizeof *context->last_issued);
    context->peers = sh_alloc((size_t)sh_network.job->npes, sizeof *context->peers);
    context->may_go_alone = sh_network.traits.one_sided;
    pthread_mutex_init(&context->quiet_lock, NULL);
    pthread_mutex_lock(&ports_lock);
    context->port = exclusive ? find_private_port() : sh_network.ports[0];
    context->port->contexts++;
    pthread_mutex_unlock(&ports_lock);
    return context;
}

void sh_net_context_destroy(struct sh_net_context *context)
{
    sh_net_quiet(context);
    pthread_mutex_lock(&ports_lock);
    context->port->contexts--;
    pthread_mutex_unlock(&ports_lock);
    pthread_mutex_destroy(&context->quiet_lock);
    free(context->last_issued);
    free(context->peers);
    free(context);
}
