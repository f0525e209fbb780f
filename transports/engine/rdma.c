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

/* The extent that holds a place, and the part of it from that place on. */
struct position {
    size_t extent, offset, rest;
};

static struct position position_of(struct sh_place place)
{
    for (size_t index = 0;; index++) {
        struct sh_extent extent = sh_extent_at(place.segment, index);
        size_t offset = place.offset - extent.offset;
        if (offset < extent.size)
            return (struct position){index, offset, extent.size - offset};
    }
}

static const struct sh_extent_key *known_key(const struct sh_channel *channel,
                                             enum sh_segment segment, size_t extent)
{
    const struct sh_extent_key *key = channel->keys;
    while (key && (key->segment != segment || key->extent != extent))
        key = key->next;
    return key;
}

static const struct sh_extent_key *remote_key(struct sh_net_context *context,
                                              struct sh_channel *channel, enum sh_segment segment,
                                              size_t extent)
{
    const struct sh_extent_key *known = known_key(channel, segment, extent);
    if (known)
        return known;

    struct sh_packed_key packed;
    *sh_net_context_request(context, channel, SH_WORD, sizeof packed) =
        sh_record_head(SH_RECORD_KEY, (struct sh_place){segment, extent});
    sh_channel_await_reply(channel,
                           (struct sh_awaited_reply){(char *)&packed, 0, sizeof packed, 1});
    sh_await_all_and_unlock(channel);
    sh_port_lock(channel->port);
    known = known_key(channel, segment, extent); /* many iterations may have asked at once */
    if (known)
        return known;

    struct sh_extent_key *key = sh_alloc(1, sizeof *key);
    *key = (struct sh_extent_key){channel->keys, segment, extent, packed.base, NULL};
    if (packed.size && packed.size <= sizeof packed.bytes)
        key->key = sh_network.transport->unpack_key(channel->route, &packed);
    return channel->keys = key;
}

/* Finds a region for the local side, which may shorten the transfer. */
static bool cover_locally(struct sh_port *port, struct sh_transfer *transfer)
{
    struct sh_work *work = &transfer->work;
    struct sh_place place;
    if (!sh_network.traits.pins && !sh_network.traits.local_regions)
        return true;
    if (sh_locate(work->local, 1, &place)) {
        struct position position = position_of(place);
        work->size = sh_min(work->size, position.rest);
        work->region = sh_registration_of(port, place.segment, position.extent)->region;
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
        for (size_t slot = 0; slot < SH_MAX_TRANSFERS; slot++)
            if (!port->transfers[slot].context)
                return &port->transfers[slot];
        sh_progress_pause(port, &wait);
    }
}

/* Returns the bytes that one transfer covers, or 0 if RDMA cannot reach them. */
static size_t start_one(struct sh_net_context *context, struct sh_channel *channel,
                        enum sh_work_kind kind, char *local, struct sh_place remote, size_t bytes)
{
    struct sh_port *port = channel->port;
    struct position position = position_of(remote);
    const struct sh_extent_key *key = remote_key(context, channel, remote.segment, position.extent);
    if (!key->key)
        return 0;
    size_t largest = sh_min(sh_network.traits.transfer_size, LARGEST_TRANSFER);
    struct sh_transfer *transfer = await_free_slot(port);
    *transfer = (struct sh_transfer){.work = {.kind = kind,
                                              .local = local,
                                              .size = sh_min(sh_min(bytes, position.rest), largest),
                                              .remote = key->base + position.offset,
                                              .key = key->key,
                                              .channel = channel}};
    if (!cover_locally(port, transfer))
        return 0;
    if (kind == SH_WORK_WRITE && !sh_network.traits.pins)
        sh_touch_pages(local, transfer->work.size);
    transfer->context = context;
    transfer->serial = ++port->transfer_serial;
    channel->transfers++;
    port->traffic.transfers++;
    atomic_store_explicit(&context->busy, true, memory_order_relaxed);
    if (kind == SH_WORK_WRITE)
        atomic_store_explicit(&context->writing, true, memory_order_relaxed);
    sh_work_submit(port, &transfer->work);
    sh_progress_mark_active(port);
    return transfer->work.size;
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
    for (size_t slot = 0; port->unfinished && slot < SH_MAX_TRANSFERS; slot++) {
        const struct sh_transfer *transfer = &port->transfers[slot];
        if (transfer->context == context && transfer->serial <= last_serial &&
            (!channel || transfer->work.channel == channel))
            return true;
    }
    return false;
}

void sh_rdma_await(const struct sh_net_context *context, const struct sh_channel *channel)
{
    uint64_t last_serial = context->port->transfer_serial;
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    while (has_transfer(context, channel, last_serial))
        sh_progress_pause(context->port, &wait);
}

bool sh_rdma_is_busy(const struct sh_net_context *context)
{
    return has_transfer(context, NULL, UINT64_MAX);
}
