#include "transports/engine/port.h"

#include "transports/engine/channel.h"
#include "transports/modules/process_state.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Batches of small records gain little beyond this size, and there may be one for every peer. */
enum { USUAL_BUFFER = 32 << 10 };
/* Of each size, so that a round trip after a pause allocates nothing. */
enum { SPARES_KEPT = 4 };

struct sh_pending_connect {
    struct sh_pending_connect *next;
    struct sh_channel *channel;
    size_t address_size;
    _Alignas(max_align_t) char address[];
};

struct sh_network sh_network;

/* Later endpoints open while the program runs, whose other threads may be setting handlers. So
 * changes are undone then only if the first endpoint has shown that the transport makes some. */
static void open_endpoint(struct sh_port *port, struct sh_error *error)
{
    struct sh_process_state *kept = sh_process_state_keep();
    port->endpoint =
        sh_network.transport->open_endpoint(port, port->address, &port->address_size, error);
    if (atomic_load(&sh_network.port_count) == 0 || sh_network.endpoints_alter_process)
        sh_network.endpoints_alter_process |= sh_process_state_restore(kept);
    else
        sh_process_state_release(kept);
}

struct sh_port *sh_port_open(struct sh_error *error)
{
    struct sh_port *port = sh_alloc(1, sizeof *port);
    open_endpoint(port, error);
    if (!port->endpoint) {
        free(port);
        return NULL;
    }
    pthread_mutex_init(&port->lock, NULL);
    port->by_pe = sh_alloc((size_t)sh_network.job->npes, sizeof(struct sh_channel *));
    port->backlog_end = &port->backlog;
    port->index = atomic_load(&sh_network.port_count);
    sh_network.ports[port->index] = port;
    atomic_store(&sh_network.port_count, port->index + 1); /* shows the port to other threads */
    return port;
}

void sh_port_close(struct sh_port *port)
{
    sh_network.transport->close_endpoint(port->endpoint);
    for (struct sh_channel *channel = port->channels, *next; channel; channel = next) {
        next = channel->next;
        sh_channel_free(channel);
    }
    for (struct sh_buffer *buffer = port->buffers, *next; buffer; buffer = next) {
        next = buffer->next_made;
        free(buffer);
    }
    for (size_t segment = 0; segment < SH_SEGMENT_COUNT; segment++)
        for (size_t extent = 0; extent < SH_MAX_EXTENTS; extent++)
            free(port->regions[segment][extent]);
    pthread_mutex_destroy(&port->lock);
    free(port->by_pe);
    free(port);
}

void sh_port_lock_slowly(struct sh_port *port)
{
    atomic_fetch_add_explicit(&port->contenders, 1, memory_order_relaxed);
    pthread_mutex_lock(&port->lock);
    atomic_fetch_sub_explicit(&port->contenders, 1, memory_order_relaxed);
}

/* UCX and libfabric take a refused allocation for a passing lack of resources, and try again for
 * ever. Only errno tells the two apart, so it is cleared for a call, and put back afterwards. */
static int begin_call(void)
{
    int earlier = errno;
    errno = 0;
    return earlier;
}

static void end_call(struct sh_port *port, int earlier_errno, bool fruitless)
{
    if (SH_UNLIKELY(errno == ENOMEM) && fruitless)
        port->shortage.refusals++;
    errno = earlier_errno;
}

void sh_port_connect(struct sh_port *port, struct sh_channel *channel, const void *address,
                     size_t size)
{
    if (channel->route)
        return;
    int earlier_errno = begin_call();
    channel->route = sh_network.transport->connect(port->endpoint, channel, address, size);
    end_call(port, earlier_errno, !channel->route);
}

void sh_port_connect_after_poll(struct sh_port *port, struct sh_channel *channel,
                                const void *address, size_t size)
{
    struct sh_pending_connect *contact = sh_alloc(1, sizeof *contact + size);
    contact->next = port->pending_connects;
    contact->channel = channel;
    contact->address_size = size;
    memcpy(contact->address, address, size);
    port->pending_connects = contact;
}

static void connect_pending(struct sh_port *port)
{
    for (struct sh_pending_connect *contact; (contact = port->pending_connects);) {
        port->pending_connects = contact->next;
        sh_port_connect(port, contact->channel, contact->address, contact->address_size);
        free(contact);
    }
}

static struct sh_buffer *make_buffer(struct sh_port *port, size_t size)
{
    struct sh_buffer *buffer = sh_alloc(1, sizeof *buffer + size);
    buffer->work = (struct sh_work){.kind = SH_WORK_SEND, .local = buffer->words};
    buffer->capacity = size;
    buffer->taken = true;
    buffer->next_made = port->buffers;
    port->buffers = buffer;
    if (sh_network.traits.local_regions) {
        buffer->work.region = sh_network.transport->add_region(port->endpoint, buffer->words, size,
                                                               SH_WORK_SEND, NULL);
        if (!buffer->work.region)
            sh_die(NULL, "cannot register a message buffer with %s; raise ulimit -l",
                   sh_network.traits.name);
    }
    return buffer;
}

struct sh_buffer *sh_port_take_buffer(struct sh_port *port, size_t size)
{
    size_t largest = sh_network.traits.message_size;
    bool large = size > USUAL_BUFFER;
    struct sh_work *spare = port->spare_buffers[large];
    if (!spare)
        return make_buffer(port, large || largest < USUAL_BUFFER ? largest : USUAL_BUFFER);
    port->spare_buffers[large] = spare->next;
    struct sh_buffer *buffer = (struct sh_buffer *)spare;
    buffer->taken = true;
    return buffer;
}

static void expire_idle_spares(struct sh_work **link)
{
    for (unsigned kept = 0; *link;) {
        struct sh_buffer *buffer = (struct sh_buffer *)*link;
        buffer->expired = !buffer->taken && kept >= SPARES_KEPT;
        buffer->taken = false;
        if (buffer->expired) {
            *link = buffer->work.next;
        } else {
            link = &buffer->work.next;
            kept++;
        }
    }
}

void sh_port_trim(struct sh_port *port)
{
    expire_idle_spares(&port->spare_buffers[false]);
    expire_idle_spares(&port->spare_buffers[true]);
    for (struct sh_buffer **link = &port->buffers, *buffer; (buffer = *link);) {
        if (!buffer->expired) {
            link = &buffer->next_made;
            continue;
        }
        *link = buffer->next_made;
        if (buffer->work.region)
            sh_network.transport->remove_region(port->endpoint, buffer->work.region);
        free(buffer);
    }
}

void sh_port_finished(struct sh_work *work)
{
    struct sh_channel *channel = work->channel;
    struct sh_port *port = channel->port;
    port->unfinished--;
    port->shortage.finished++;
    if (work->kind == SH_WORK_SEND) {
        channel->tails -= work->tail_size > 0;
        bool large = ((struct sh_buffer *)work)->capacity > USUAL_BUFFER;
        work->next = port->spare_buffers[large];
        port->spare_buffers[large] = work;
        return;
    }
    struct sh_transfer *transfer = (struct sh_transfer *)work;
    if (transfer->owns_region)
        sh_network.transport->remove_region(port->endpoint, work->region);
    transfer->context = NULL;
    channel->transfers--;
    channel->silence_ns = 0;
    port->progressed = true;
}

void sh_port_failed(struct sh_port *port, struct sh_channel *channel, const char *reason)
{
    if (port->failure.happened)
        return;
    port->failure.happened = true;
    port->failure.lacked_memory = errno == ENOMEM;
    port->failure.pe = channel ? channel->pe : -1;
    snprintf(port->failure.reason, sizeof port->failure.reason, "%s", reason);
}

static bool try_to_start(struct sh_port *port, struct sh_work *work)
{
    work->route = work->channel->route;
    if (!work->route)
        return false;
    int earlier_errno = begin_call();
    enum sh_start_result result = sh_network.transport->start(port->endpoint, work);
    end_call(port, earlier_errno, result == SH_WORK_BUSY);
    if (result == SH_WORK_DONE)
        sh_port_finished(work);
    return result != SH_WORK_BUSY;
}

static void postpone(struct sh_port *port, struct sh_work *work)
{
    work->channel->busy_in_pass = port->backlog_pass + 1;
    work->next = NULL;
    *port->backlog_end = work;
    port->backlog_end = &work->next;
}

/* A channel that was busy is not tried again until the next pass, and does not hold up the rest. */
static void start_or_postpone(struct sh_port *port, struct sh_work *work)
{
    if (work->channel->busy_in_pass > port->backlog_pass || !try_to_start(port, work))
        postpone(port, work);
}

void sh_port_submit(struct sh_port *port, struct sh_work *work)
{
    port->unfinished++;
    start_or_postpone(port, work);
}

static void retry_backlog(struct sh_port *port)
{
    struct sh_work *work = port->backlog;
    port->backlog = NULL;
    port->backlog_end = &port->backlog;
    port->backlog_pass++;
    for (struct sh_work *next; work; work = next) {
        next = work->next;
        start_or_postpone(port, work);
    }
}

bool sh_port_poll(struct sh_port *port)
{
    sh_channels_flush(port, SH_FLUSH_AT_POLL);
    port->progressed = false;
    int earlier_errno = begin_call();
    bool active = sh_network.transport->poll(port->endpoint);
    end_call(port, earlier_errno, !port->progressed);
    connect_pending(port);
    if (port->backlog)
        retry_backlog(port);
    sh_channels_flush(port, SH_FLUSH_NOW);
    return active || port->progressed;
}
