/* Lone operations keep the order that records have among themselves. One goes alone only if the
 * context has no record in flight to that node, and whatever follows it waits for its end, unless
 * that goes alone too and touches other bytes with no fence between.
 *
 * That wait would cost a put and its flag two more round trips than their messages take. So once it
 * has happened, puts are held until the next call shows what they are: a record if an operation on
 * the same PE follows, and a transfer if a wait, a test or the timer comes first. */
#include "transports/engine/lone.h"

#include "base/iterations.h"
#include "base/machine.h"
#include "transports/engine/keys.h"
#include "transports/engine/nudges.h"
#include "transports/engine/progress.h"
#include "transports/engine/rdma.h"
#include "transports/engine/records.h"
#include "transports/engine/registration.h"
#include "transports/engine/state.h"
#include "transports/engine/work.h"

enum {
    /* A burst ends with a wait, or with a pause too long for a stream. */
    PAUSE_NS = 15000,
    /* Beyond these, other PEs are left to their gateways, as each connection takes memory. */
    MOST_CHANNELS = 1024,
    ASK_AGAIN_AFTER = 1024 /* refusals, since a sparse piece may have filled */
};

static struct sh_transfer *slots_of(struct sh_port *port)
{
    return port->transfers + SH_LARGE_TRANSFERS;
}

static bool is_to(const struct sh_transfer *transfer, const struct sh_net_context *context, int pe)
{
    return transfer->context == context && transfer->work.channel->pe == pe;
}

static bool has_records_in_flight(const struct sh_net_context *context, int pe)
{
    const struct sh_channel *carrier = sh_net_context_carrier(context, pe);
    return carrier && !sh_channel_is_acknowledged(carrier, context->last_issued[carrier->pe]);
}

static bool must_follow_transfer(const struct sh_net_context *context, int pe,
                                 struct sh_piece touched, bool writes)
{
    bool fenced = atomic_load_explicit(&context->fenced, memory_order_relaxed);
    for (size_t slot = 0; context->port->lone.under_way && slot < SH_LONE_TRANSFERS; slot++) {
        const struct sh_transfer *earlier = &slots_of(context->port)[slot];
        if (!is_to(earlier, context, pe) || !(writes || earlier->writes))
            continue;
        if (fenced || (earlier->touched.segment == touched.segment &&
                       sh_range_compare(earlier->touched.offsets, touched.offsets) == 0))
            return true;
    }
    return false;
}

static bool burst_has_room(struct sh_port *port, bool waits)
{
    if (waits ||
        atomic_load_explicit(&port->active_ns, memory_order_relaxed) + PAUSE_NS < sh_now_ns())
        port->lone.burst = (struct sh_burst){0};
    return port->lone.burst.operations < SH_LONE_TRANSFERS;
}

/* Where small programs keep their variables. */
static void ask_for_first_pieces(struct sh_net_context *context, struct sh_channel *channel)
{
    static const enum sh_segment segments[] = {SH_SEGMENT_HEAP, SH_SEGMENT_GLOBALS};
    for (size_t i = 0; i < sizeof segments / sizeof *segments; i++) {
        if (!sh_extent_count(segments[i]))
            continue;
        struct sh_place first = {segments[i], sh_extent_at(segments[i], 0).offset};
        if (!sh_key_known(channel, first))
            sh_key_ask(context, channel, first, true);
    }
}

static bool leads_to_owner(const struct sh_channel *channel)
{
    return channel && channel->remote_port == 0 && channel->route;
}

void sh_net_fetch_first_keys(struct sh_net_context *context)
{
    if (!context->may_go_alone)
        return;
    sh_port_lock(context->port);
    for (int pe = 0; pe < sh_network.job->npes; pe++)
        if (leads_to_owner(context->port->by_pe[pe]))
            ask_for_first_pieces(context, context->port->by_pe[pe]);
    sh_port_unlock(context->port);
}

/* A burst asks once at most, so that the start of a stream does not contact its targets one by one.
 * The waits here do not end the burst. */
static struct sh_key *find_key(struct sh_net_context *context, int pe, struct sh_place place)
{
    struct sh_port *port = context->port;
    struct sh_channel *channel = port->by_pe[pe];
    bool is_connected = leads_to_owner(channel);
    struct sh_key *key = is_connected ? sh_key_known(channel, place) : NULL;
    if (key && (key->remote || ++key->refusals < ASK_AGAIN_AFTER))
        return key;
    struct sh_burst burst = port->lone.burst;
    if (burst.has_asked || (!is_connected && port->channel_count >= MOST_CHANNELS))
        return NULL;
    channel = sh_path_to_owner(port, pe);
    key = sh_key_ask(context, channel, place, true);
    key->refusals = 0;
    ask_for_first_pieces(context, channel);
    port->lone.burst = (struct sh_burst){burst.operations, true};
    sh_progress_mark_active(port);
    return key;
}

static struct sh_transfer *free_slot(struct sh_port *port)
{
    if (port->lone.under_way == SH_LONE_TRANSFERS) /* some may have ended unseen */
        sh_progress_poll(port);
    for (size_t slot = 0; slot < SH_LONE_TRANSFERS; slot++)
        if (!slots_of(port)[slot].context)
            return &slots_of(port)[slot];
    return NULL;
}

bool sh_lone_try(struct sh_net_context *context, int pe, enum sh_work_kind kind, void *local,
                 struct sh_place remote, size_t bytes, enum sh_net_mode mode)
{
    struct sh_port *port = context->port;
    bool writes = kind == SH_WORK_WRITE, waits = !writes && mode == SH_NET_BLOCKING;
    struct sh_piece touched = {remote.segment, {remote.offset, remote.offset + bytes}};
    if (bytes > SH_LONE_BYTES ||
        bytes >= (writes ? sh_network.traits.write_from : sh_network.traits.read_from) ||
        sh_in_iteration() || has_records_in_flight(context, pe) || !burst_has_room(port, waits) ||
        must_follow_transfer(context, pe, touched, writes) ||
        !sh_registration_prepare_staging(port))
        return false;
    const struct sh_key *key = find_key(context, pe, remote);
    if (!key || !key->remote || touched.offsets.end > key->piece.offsets.end)
        return false;
    struct sh_transfer *transfer = free_slot(port);
    if (!transfer)
        return false;

    struct sh_channel *channel = port->by_pe[pe];
    char *staged = port->staging->lone[transfer - slots_of(port)];
    *transfer = sh_rdma_describe(channel, key, kind, staged, touched);
    transfer->work.region = port->staging->region;
    transfer->is_lone = true;
    transfer->is_held = writes && port->lone.expects_company && bytes <= sh_network.largest_data;
    if (writes)
        sh_local_copy(staged, local, bytes);
    else
        transfer->copy_to = local;
    port->lone.under_way++;
    port->lone.held += transfer->is_held;
    port->lone.burst.operations += !waits;
    port->traffic.operations++;
    sh_rdma_enlist(context, transfer);
    if (!transfer->is_held) {
        sh_work_submit_transfer(port, transfer);
        if (writes)
            sh_nudge_early(channel);
    }
    sh_progress_after_operation(port, true);
    if (waits)
        sh_rdma_await_one(port, transfer);
    return true;
}

/* Making room may drop the lock, and the put may leave meanwhile. */
static void turn_into_record(struct sh_net_context *context, int pe, struct sh_transfer *held,
                             struct sh_path path)
{
    uint64_t serial = held->serial;
    size_t bytes = 2 * SH_WORD + sh_record_padded(held->work.size);
    while (bytes > path.channel->requests.room || sh_channel_lacks_credits(path.channel))
        sh_await_room(path.channel, bytes);
    if (!is_to(held, context, pe) || held->serial != serial || !held->is_held)
        return;
    sh_add_put(context, path, (struct sh_place){held->touched.segment, held->touched.offsets.start},
               held->work.local, held->work.size);
    sh_work_withdraw(context->port, held);
}

/* Those that are under way together are in no order among themselves. */
void sh_lone_settle_slowly(struct sh_net_context *context, int pe, struct sh_path path)
{
    struct sh_port *port = context->port;
    struct sh_burst burst = port->lone.burst;
    for (size_t slot = 0; slot < SH_LONE_TRANSFERS; slot++)
        if (is_to(&slots_of(port)[slot], context, pe) && slots_of(port)[slot].is_held)
            turn_into_record(context, pe, &slots_of(port)[slot], path);
    for (size_t slot = 0; slot < SH_LONE_TRANSFERS; slot++) {
        const struct sh_transfer *transfer = &slots_of(port)[slot];
        if (!is_to(transfer, context, pe))
            continue;
        bool writes = transfer->writes;
        sh_stream_stall(&port->stream);
        sh_rdma_await_one(port, transfer);
        sh_stream_resume(&port->stream);
        port->lone.expects_company |= writes;
    }
    port->lone.burst = burst;
}
