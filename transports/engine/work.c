#include "transports/engine/work.h"

#include "transports/engine/buffer.h"
#include "transports/engine/state.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct sh_pending_connect {
    struct sh_pending_connect *next;
    struct sh_channel *channel;
    size_t address_size;
    _Alignas(max_align_t) char address[];
};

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

static void postpone(struct sh_port *port, struct sh_work *work)
{
    work->channel->busy_in_pass = port->backlog_pass + 1;
    work->next = NULL;
    *port->backlog_end = work;
    port->backlog_end = &work->next;
}

/* Only a read behind a write shows that the write is in memory, where other paths can see it. */
static void read_back(struct sh_port *port, struct sh_work *write)
{
    write->kind = SH_WORK_READ;
    write->remote += write->size - 1;
    write->size = 1;
    write->local = &port->staging->read_back;
    write->region = port->staging->region;
    postpone(port, write);
}

static void note_write(struct sh_channel *channel)
{
    channel->has_written = true;
    if (channel->has_nudged || channel->is_listed_as_written)
        return;
    channel->is_listed_as_written = true;
    channel->next_written = channel->port->written;
    channel->port->written = channel;
}

static void free_slot(struct sh_port *port, struct sh_transfer *transfer)
{
    transfer->context = NULL;
    transfer->work.channel->transfers--;
    port->lone.under_way -= transfer->is_lone;
}

static void finish_transfer(struct sh_port *port, struct sh_transfer *transfer)
{
    struct sh_work *work = &transfer->work;
    work->channel->silence_ns = 0;
    port->progressed = true;
    if (transfer->owns_region)
        sh_network.transport->remove_region(port->endpoint, work->region);
    transfer->owns_region = false;
    if (work->kind == SH_WORK_WRITE && sh_network.traits.writes_linger) {
        read_back(port, work);
        return;
    }
    if (transfer->copy_to)
        sh_local_copy(transfer->copy_to, work->local, work->size);
    if (transfer->writes && sh_network.traits.one_sided)
        note_write(work->channel);
    port->unfinished--;
    free_slot(port, transfer);
}

void sh_work_finished(struct sh_work *work)
{
    struct sh_port *port = work->channel->port;
    port->shortage.finished++;
    if (work->kind != SH_WORK_SEND) {
        finish_transfer(port, (struct sh_transfer *)work);
        return;
    }
    port->unfinished--;
    work->channel->tails -= work->tail_size > 0;
    sh_buffer_give_back(port, (struct sh_buffer *)work);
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
    if (SH_UNLIKELY(!work->route || work->channel->broken))
        return false;
    int earlier_errno = begin_call();
    enum sh_start_result result = sh_network.transport->start(port->endpoint, work);
    end_call(port, earlier_errno, result == SH_WORK_BUSY);
    if (result == SH_WORK_DONE)
        sh_work_finished(work);
    return result != SH_WORK_BUSY;
}

/* A channel that was busy is not tried again until the next pass, and does not hold up the rest. */
static void start_or_postpone(struct sh_port *port, struct sh_work *work)
{
    if (work->channel->busy_in_pass > port->backlog_pass || !try_to_start(port, work))
        postpone(port, work);
}

void sh_work_submit(struct sh_port *port, struct sh_work *work)
{
    port->unfinished++;
    start_or_postpone(port, work);
}

void sh_work_submit_transfer(struct sh_port *port, struct sh_transfer *transfer)
{
    port->traffic.transfers++;
    sh_work_submit(port, &transfer->work);
}

void sh_work_release_held(struct sh_port *port)
{
    for (struct sh_transfer *transfer = port->transfers + SH_LARGE_TRANSFERS; port->lone.held;
         transfer++) {
        if (!transfer->context || !transfer->is_held)
            continue;
        transfer->is_held = port->lone.expects_company = false;
        port->lone.held--;
        sh_work_submit_transfer(port, transfer);
    }
}

void sh_work_withdraw(struct sh_port *port, struct sh_transfer *held)
{
    port->lone.held--;
    free_slot(port, held);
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

void sh_work_catch_up(struct sh_port *port)
{
    connect_pending(port);
    if (port->backlog)
        retry_backlog(port);
}

bool sh_work_poll(struct sh_port *port)
{
    port->progressed = false;
    int earlier_errno = begin_call();
    bool active = sh_network.transport->poll(port->endpoint);
    end_call(port, earlier_errno, !port->progressed);
    sh_work_catch_up(port);
    return active;
}
