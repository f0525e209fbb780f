#include "transports/engine/context.h"

#include "transports/engine/descriptors.h"
#include "transports/engine/progress.h"
#include "transports/engine/rdma.h"

#include <stdlib.h>

/* What a PE publishes is its transport's name and then its address. */
static const char published_name[] = "net";
enum { NAME_SIZE = sizeof sh_network.traits.name };

void sh_address_publish(const struct sh_port *port)
{
    char entry[NAME_SIZE + SH_MAX_ADDRESS];
    size_t name_size = strlen(sh_network.traits.name) + 1;
    memcpy(entry, sh_network.traits.name, name_size);
    memcpy(entry + name_size, port->address, port->address_size);
    sh_network.job->publish(published_name, entry, name_size + port->address_size);
}

void *sh_address_look_up(int pe, size_t *size)
{
    char *entry = sh_network.job->lookup(pe, published_name, size);
    size_t name_size = strlen(sh_network.traits.name) + 1;
    if (*size <= name_size || memcmp(entry, sh_network.traits.name, name_size) != 0)
        sh_die(NULL,
               "this PE's transport is %s, but PE %d's is %.*s; give every PE the same "
               "SYMHEAP_TRANSPORT, network settings and LD_LIBRARY_PATH",
               sh_network.traits.name, pe, (int)strnlen(entry, *size), entry);
    *size -= name_size;
    return memmove(entry, entry + name_size, *size);
}

struct sh_channel *sh_net_context_connect(struct sh_net_context *context, int pe)
{
    struct sh_port *port = context->port;
    size_t size;
    sh_port_unlock(port); /* the launcher may have to ask another host */
    void *address = sh_address_look_up(pe, &size);
    sh_port_lock(port);
    struct sh_channel *channel = sh_channel_of(port, pe, 0);
    sh_port_connect(port, channel, address, size);
    free(address);
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (!channel->route) /* the failure is on record, and ends the job */
        sh_progress_pause(port, &wait);
    return channel;
}

/* Creation */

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
    sh_progress_wake();
    return port;
}

struct sh_net_context *sh_net_context_create(bool exclusive)
{
    struct sh_net_context *context = sh_alloc(1, sizeof *context);
    context->last_issued = sh_alloc((size_t)sh_network.job->npes, sizeof *context->last_issued);
    context->targets = sh_alloc((size_t)sh_network.job->npes, sizeof *context->targets);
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
    free(context->targets);
    free(context);
}

void sh_net_context_session(struct sh_net_context *context, bool on, size_t total_ops)
{
    sh_port_lock(context->port);
    context->in_session = on && total_ops > 1;
    if (!on)
        sh_channels_flush(context->port, SH_FLUSH_BEFORE_WAIT);
    sh_progress_mark_active(context->port);
    sh_port_unlock(context->port);
}

/* Back-pressure */

void sh_await_room(struct sh_channel *channel, size_t bytes)
{
    struct sh_port *port = channel->port;
    if (channel->buffer && bytes > channel->room) {
        channel->acknowledge = SH_FLUSH_NONE; /* the batch that follows it will ask */
        sh_channel_send(channel);
        sh_progress_poll(port); /* a PE that only ever sends still serves its peers */
    }
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (sh_channel_lacks_credits(channel))
        sh_progress_pause(port, &wait);
}

/* Completion */

/* Acquire, to see the replies that came before the acknowledgement. */
static bool sh_channel_is_acknowledged(const struct sh_channel *channel, uint64_t upto)
{
    return atomic_load_explicit(&channel->acknowledged, memory_order_acquire) >= upto;
}

static void sh_await_ack_and_unlock(struct sh_channel *channel, uint64_t upto)
{
    sh_channel_request_ack(channel, upto);
    sh_progress_mark_active(channel->port);
    sh_port_unlock(channel->port);
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (!sh_channel_is_acknowledged(channel, upto))
        sh_wait_pause(&wait);
}

void sh_await_all_and_unlock(struct sh_channel *channel)
{
    sh_await_ack_and_unlock(channel, channel->issued);
}

/* The acknowledgement ends the wait even if other threads keep adding tails. */
void sh_await_tails(struct sh_channel *channel)
{
    uint64_t upto = channel->sent;
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (channel->tails && !sh_channel_is_acknowledged(channel, upto))
        sh_progress_pause(channel->port, &wait);
}

static void request_ack_from(const struct sh_net_context *context, int pe)
{
    if (context->last_issued[pe])
        sh_channel_request_ack(context->port->by_pe[pe], context->last_issued[pe]);
}

static void await_target(const struct sh_net_context *context, int pe)
{
    struct sh_channel *channel = context->port->by_pe[pe];
    if (context->last_issued[pe] &&
        !sh_channel_is_acknowledged(channel, context->last_issued[pe])) {
        sh_await_ack_and_unlock(channel, context->last_issued[pe]);
        sh_port_lock(context->port);
    }
}

/* Other threads may have issued more meanwhile, and those targets stay. */
static void forget_quiet_targets(struct sh_net_context *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < context->target_count; i++) {
        int pe = context->targets[i];
        if (sh_channel_is_acknowledged(context->port->by_pe[pe], context->last_issued[pe]))
            context->last_issued[pe] = 0;
        else
            context->targets[kept++] = pe;
    }
    context->target_count = kept;
    if (kept || sh_rdma_is_busy(context))
        return;
    atomic_store_explicit(&context->fenced, false, memory_order_relaxed);
    atomic_store_explicit(&context->writing, false, memory_order_relaxed);
    /* Release: a thread that finds nothing to do still sees the data that has been fetched. */
    atomic_store_explicit(&context->busy, false, memory_order_release);
}

void sh_net_quiet(struct sh_net_context *context)
{
    if (!atomic_load_explicit(&context->busy, memory_order_acquire))
        return;
    pthread_mutex_lock(&context->quiet_lock); /* keeps `targets` in place while we wait */
    sh_port_lock(context->port);
    size_t count = context->target_count;
    context->pushes = 0;
    for (size_t i = 0; i < count; i++)
        request_ack_from(context, context->targets[i]);
    for (size_t i = 0; i < count; i++)
        await_target(context, context->targets[i]);
    sh_rdma_await(context, NULL);
    forget_quiet_targets(context);
    sh_port_unlock(context->port);
    pthread_mutex_unlock(&context->quiet_lock);
}

void sh_net_quiet_pes(struct sh_net_context *context, const int *pes, size_t count)
{
    if (!atomic_load_explicit(&context->busy, memory_order_acquire))
        return;
    sh_port_lock(context->port);
    for (size_t i = 0; i < count; i++)
        request_ack_from(context, pes[i]);
    for (size_t i = 0; i < count; i++) {
        await_target(context, pes[i]);
        if (context->port->by_pe[pes[i]])
            sh_rdma_await(context, context->port->by_pe[pes[i]]);
    }
    sh_port_unlock(context->port);
}

/* Batches are executed in order, so only RDMA needs anything: writes under way finish here, and
 * the next transfer waits for the batches before it. */
void sh_net_fence(struct sh_net_context *context)
{
    atomic_store_explicit(&context->fenced, true, memory_order_relaxed);
    if (!atomic_load_explicit(&context->writing, memory_order_relaxed))
        return;
    sh_port_lock(context->port);
    sh_rdma_await(context, NULL);
    if (!sh_rdma_is_busy(context))
        atomic_store_explicit(&context->writing, false, memory_order_relaxed);
    sh_port_unlock(context->port);
}

void sh_net_push(struct sh_net_context *context, int pe)
{
    struct sh_port *port = context->port;
    sh_port_lock(port);
    if (context->pushes < SH_PUSHES_WITHOUT_QUIET)
        context->pushes++;
    if (context->last_issued[pe] && context->last_issued[pe] > port->by_pe[pe]->sent) {
        sh_channel_send(port->by_pe[pe]);
        sh_progress_mark_active(port);
    }
    sh_port_unlock(port);
}
