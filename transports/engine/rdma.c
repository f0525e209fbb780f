#include "transports/engine/rdma.h"

#include "base/machine.h"
#include "base/range.h"
#include "transports/engine/await.h"
#include "transports/engine/progress.h"
#include "transports/engine/registration.h"
#include "transports/engine/state.h"
#include "transports/engine/work.h"

/* Short enough to finish well within the peer timeout. */
enum { LARGEST_TRANSFER = 16 << 20 };

/* Finds a region for the local side, which may shorten the transfer. */
static bool cover_locally(struct sh_port *port, struct sh_transfer *transfer)
{
    struct sh_work *work = &transfer->work;
    struct sh_place place;
    if (!sh_network.traits.pins && !sh_network.traits.local_regions)
        return true;
    if (sh_locate(work->local, 1, &place)) {
        const struct sh_registration *registration = sh_registration_of(port, place);
        work->size = sh_min(work->size, registration->piece.offsets.end - place.offset);
        work->region = registration->region;
        return work->region;
    }
    if (!sh_network.traits.local_regions)
        return true;
    transfer->owns_region = true;
    work->region =
        sh_network.transport->add_region(port->endpoint, work->local, work->size, work->kind, NULL);
    return work->region;
}

static struct sh_transfer *await_free_slot(struct sh_port *port)
{
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    for (;;) {
        for (size_t slot = 0; slot < SH_LARGE_TRANSFERS; slot++)
            if (!port->transfers[slot].context)
                return &port->transfers[slot];
        sh_progress_pause(port, &wait);
    }
}

struct sh_transfer sh_rdma_describe(struct sh_channel *channel, const struct sh_key *key,
                                    enum sh_work_kind kind, void *local, struct sh_piece touched)
{
    return (struct sh_transfer){
        .work = {.kind = kind,
                 .local = local,
                 .size = sh_range_size(touched.offsets),
                 .remote = key->base + (touched.offsets.start - key->piece.offsets.start),
                 .key = key->remote,
                 .channel = channel},
        .touched = touched,
        .writes = kind == SH_WORK_WRITE};
}

void sh_rdma_enlist(struct sh_net_context *context, struct sh_transfer *transfer)
{
    transfer->context = context;
    transfer->serial = ++context->port->transfer_serial;
    transfer->work.channel->transfers++;
    atomic_store_explicit(&context->busy, true, memory_order_relaxed);
}

/* Returns the bytes that one transfer covers, or 0 if RDMA cannot reach them. */
static size_t start_one(struct sh_net_context *context, struct sh_channel *channel,
                        enum sh_work_kind kind, char *local, struct sh_place remote, size_t bytes)
{
    struct sh_port *port = channel->port;
    if (kind == SH_WORK_WRITE && sh_network.traits.writes_linger &&
        !sh_registration_prepare_staging(port))
        return 0;
    const struct sh_key *key = sh_key_known(channel, remote);
    if (!key || (!key->remote && key->was_asked_sparingly))
        key = sh_key_ask(context, channel, remote, false);
    if (!key->remote)
        return 0;
    bytes = sh_min(bytes, sh_min(sh_network.traits.transfer_size, LARGEST_TRANSFER));
    struct sh_piece touched = {
        remote.segment, {remote.offset, sh_min(remote.offset + bytes, key->piece.offsets.end)}};
    struct sh_transfer *transfer = await_free_slot(port);
    *transfer = sh_rdma_describe(channel, key, kind, local, touched);
    if (!cover_locally(port, transfer))
        return 0;
    size_t covered = transfer->work.size;
    if (kind == SH_WORK_WRITE && !sh_network.traits.pins)
        sh_touch_pages(local, covered);
    sh_rdma_enlist(context, transfer);
    if (kind == SH_WORK_WRITE)
        atomic_store_explicit(&context->writing, true, memory_order_relaxed);
    sh_work_submit_transfer(port, transfer);
    sh_progress_mark_active(port);
    return covered;
}

size_t sh_rdma_start(struct sh_net_context *context, int pe, enum sh_work_kind kind, char *local,
                     struct sh_place remote, size_t bytes)
{
    /* A transfer would overtake the batches that a fence has put before it. */
    struct sh_channel *carrier = sh_net_context_carrier(context, pe);
    if (atomic_load_explicit(&context->fenced, memory_order_relaxed) && carrier &&
        !sh_channel_is_acknowledged(carrier, context->last_issued[carrier->pe])) {
        sh_await_all_and_unlock(carrier);
        sh_port_lock(context->port);
    }
    struct sh_channel *channel = sh_path_to_owner(context->port, pe);
    size_t done = 0;
    while (done < bytes) {
        struct sh_place place = {remote.segment, remote.offset + done};
        size_t started = start_one(context, channel, kind, local + done, place, bytes - done);
        if (!started)
            break;
        done += started;
    }
    return done;
}

static bool has_transfer(const struct sh_net_context *context, const struct sh_channel *channel,
                         uint64_t last_serial)
{
    const struct sh_port *port = context->port;
    if (!port->unfinished && !port->lone.held)
        return false;
    for (size_t slot = 0; slot < SH_LARGE_TRANSFERS + SH_LONE_TRANSFERS; slot++) {
        const struct sh_transfer *transfer = &port->transfers[slot];
        if (transfer->context == context && transfer->serial <= last_serial &&
            (!channel || transfer->work.channel == channel))
            return true;
    }
    return false;
}

void sh_rdma_await_one(struct sh_port *port, const struct sh_transfer *transfer)
{
    uint64_t serial = transfer->serial;
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (transfer->context && transfer->serial == serial)
        sh_progress_pause(port, &wait);
}

void sh_rdma_await(const struct sh_net_context *context, const struct sh_channel *channel)
{
    sh_work_release_held(context->port);
    uint64_t last_serial = context->port->transfer_serial;
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (has_transfer(context, channel, last_serial))
        sh_progress_pause(context->port, &wait);
}

bool sh_rdma_is_busy(const struct sh_net_context *context)
{
    return has_transfer(context, NULL, UINT64_MAX);
}
