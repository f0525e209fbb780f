/* Turns puts, gets and atomics into records or RDMA transfers. */
#include "base/machine.h"
#include "base/range.h"
#include "base/settings.h"
#include "transports/engine/await.h"
#include "transports/engine/errand.h"
#include "transports/engine/lone.h"
#include "transports/engine/net.h"
#include "transports/engine/progress.h"
#include "transports/engine/rdma.h"
#include "transports/engine/records.h"
#include "transports/engine/state.h"

/* One operation, from taking the port's lock to dropping it. */
struct operation {
    struct sh_net_context *context;
    int pe;
    struct sh_channel *channel;
    uint64_t target;
    bool channel_was_idle, port_was_idle;
    const struct sh_buffer *earlier_batch;
    bool is_data; /* as opposed to a flag that a peer may be watching */
};

SH_INLINE struct operation begin_locked(struct sh_net_context *context, int pe)
{
    struct sh_port *port = context->port;
    struct sh_path path = sh_net_context_path(context, pe);
    port->operations_under_way++;
    port->traffic.operations++;
    struct operation operation = {.context = context,
                                  .pe = pe,
                                  .channel = path.channel,
                                  .target = path.target,
                                  .channel_was_idle = sh_channel_credits_used(path.channel) == 0,
                                  .port_was_idle = port->credits_used == 0,
                                  .earlier_batch = path.channel->requests.buffer};
    sh_lone_settle(context, pe, path);
    return operation;
}

SH_INLINE struct operation begin(struct sh_net_context *context, int pe)
{
    sh_port_lock(context->port);
    return begin_locked(context, pe);
}

/* Either does the whole operation, or takes the lock for begin_locked. */
SH_INLINE bool went_alone(struct sh_net_context *context, int pe, enum sh_work_kind kind,
                          const void *local, struct sh_place remote, size_t bytes,
                          enum sh_net_mode mode)
{
    sh_port_lock(context->port);
    if (!sh_lone_is_possible(context) ||
        !sh_lone_try(context, pe, kind, (void *)local, remote, bytes, mode))
        return false;
    sh_port_unlock(context->port);
    return true;
}

/* A stream that fills thousands of batches sends none for a long time, and still serves peers. */
static void begin_lap(struct sh_port *port)
{
    sh_stream_begin_lap(&port->stream, port->held.count);
    if (port->stream.is_on && sh_progress_owes_poll(port, port->stream.lap_began_ns)) {
        sh_stream_stall(&port->stream);
        sh_progress_poll(port);
        sh_stream_resume(&port->stream);
    }
}

static void send_at_once(struct sh_channel *channel)
{
    struct sh_stream *stream = &channel->port->stream;
    bool is_timed = stream->lap_began_ns;
    if (is_timed)
        sh_stream_stall(stream);
    sh_channel_send(channel);
    if (is_timed)
        sh_stream_resume(stream);
}

/* A lone operation leaves at once. Those behind it gather until it is acknowledged, and a stream's
 * for longer. Operations that each find all earlier ones done are no stream, however fast. */
SH_INLINE void end(struct operation operation)
{
    struct sh_channel *channel = operation.channel;
    struct sh_port *port = channel->port;
    channel->in_session = operation.context->in_session;
    if (operation.port_was_idle)
        sh_stream_end(&port->stream);
    else if (SH_UNLIKELY(port->stream.operations++ % SH_STREAM_LAP == 0))
        begin_lap(port);
    bool waits_for_flag = operation.is_data && port->spinner.phase == SH_SPINNER_SERVED;
    bool is_lone = operation.channel_was_idle && !channel->in_session && !port->stream.is_on &&
                   !waits_for_flag;
    if (channel->requests.buffer && ((is_lone && !sh_errands_are_due()) || !sh_settings.batch))
        send_at_once(channel);
    port->operations_under_way--;
    if (!channel->requests.buffer || channel->requests.buffer != operation.earlier_batch ||
        sh_progress_follows_operations(port))
        sh_progress_after_operation(port, operation.is_data || channel->in_session);
    sh_port_unlock(port);
}

SH_INLINE void end_fetch(struct operation operation, enum sh_net_mode mode)
{
    if (mode == SH_NET_NONBLOCKING) {
        end(operation);
        return;
    }
    if (sh_in_iteration()) {
        end(operation);
        sh_errand_quiet(operation.context);
        return;
    }
    operation.context->port->operations_under_way--;
    sh_await_all_and_unlock(operation.channel);
}

SH_INLINE void await_transfers(struct operation operation)
{
    sh_rdma_await(operation.context, operation.context->port->by_pe[operation.pe]);
}

SH_INLINE uint64_t *request(struct operation operation, size_t words, size_t data_bytes,
                            size_t reply_bytes)
{
    return sh_net_context_request(operation.context, operation.channel,
                                  words * SH_WORD + sh_record_padded(data_bytes), reply_bytes);
}

SH_INLINE struct sh_path path_of(struct operation operation)
{
    return (struct sh_path){operation.channel, operation.target};
}

SH_INLINE struct sh_place advanced(struct sh_place place, size_t bytes)
{
    return (struct sh_place){place.segment, place.offset + bytes};
}

/* Puts */

/* A large blocking put is sent from where it lies. The others are copied, so that they never wait
 * for the transport. */
static void add_put(struct operation operation, struct sh_place dest, const char *source,
                    size_t bytes, enum sh_net_mode mode)
{
    bool in_place = mode == SH_NET_BLOCKING && bytes >= sh_network.traits.tail_from;
    for (size_t done = 0, piece; done < bytes; done += piece) {
        piece = sh_min(bytes - done, sh_network.largest_data);
        if (!in_place || piece % SH_WORD) { /* a tail has no padding */
            sh_add_put(operation.context, path_of(operation), advanced(dest, done), source + done,
                       piece);
            continue;
        }
        sh_add_put_head(operation.context, path_of(operation), advanced(dest, done), piece);
        sh_touch_pages(source + done, piece);
        /* The last piece will ask, and if that is near, the window needs no answer before it. */
        if (done + piece < bytes)
            operation.channel->acknowledge =
                bytes - done <= SH_CHANNEL_WINDOW / 2 ? SH_FLUSH_ON_TIMER : SH_FLUSH_NONE;
        sh_channel_send_with_tail(operation.channel, source + done, piece);
    }
    if (in_place)
        sh_await_tails(operation.channel);
}

/* Returns whether RDMA carries some of it. */
static bool start_put(struct operation operation, struct sh_place dest, const char *source,
                      size_t bytes, enum sh_net_mode mode)
{
    size_t direct = 0;
    if (bytes >= sh_network.traits.write_from)
        direct = sh_rdma_start(operation.context, operation.pe, SH_WORK_WRITE, (char *)source, dest,
                               bytes);
    if (direct < bytes)
        add_put(operation, advanced(dest, direct), source + direct, bytes - direct, mode);
    return direct > 0;
}

void sh_net_put_scalar(struct sh_net_context *context, int pe, struct sh_place dest, uint64_t value,
                       size_t bytes)
{
    if (went_alone(context, pe, SH_WORK_WRITE, &(uint64_t){value}, dest, bytes, SH_NET_BLOCKING))
        return;
    struct operation operation = begin_locked(context, pe);
    sh_add_store(context, path_of(operation), dest, value, bytes);
    end(operation);
}

void sh_net_put(struct sh_net_context *context, int pe, struct sh_place dest, const void *source,
                size_t bytes, enum sh_net_mode mode)
{
    if (went_alone(context, pe, SH_WORK_WRITE, source, dest, bytes, mode))
        return;
    struct operation operation = begin_locked(context, pe);
    operation.is_data = bytes > SH_WORD;
    if (start_put(operation, dest, source, bytes, mode) && mode == SH_NET_BLOCKING)
        await_transfers(operation);
    end(operation);
}

/* Gets */

/* Returns whether RDMA carries some of it. */
static bool start_get(struct operation operation, char *dest, struct sh_place source, size_t bytes)
{
    size_t direct = 0;
    if (bytes >= sh_network.traits.read_from)
        direct = sh_rdma_start(operation.context, operation.pe, SH_WORK_READ, dest, source, bytes);
    for (size_t done = direct, piece; done < bytes; done += piece) {
        piece = sh_min(bytes - done, sh_network.largest_data);
        sh_add_get(operation.context, path_of(operation), dest + done, advanced(source, done),
                   piece);
    }
    return direct > 0;
}

void sh_net_get(struct sh_net_context *context, int pe, void *dest, struct sh_place source,
                size_t bytes, enum sh_net_mode mode)
{
    if (went_alone(context, pe, SH_WORK_READ, dest, source, bytes, mode))
        return;
    struct operation operation = begin_locked(context, pe);
    if (start_get(operation, dest, source, bytes) && mode == SH_NET_BLOCKING)
        await_transfers(operation);
    end_fetch(operation, mode);
}

/* Strided transfers travel packed, as many blocks to a record as fit. */

static void describe_blocks(struct operation operation, uint64_t *record, enum sh_record_kind kind,
                            struct sh_place first, size_t block, size_t blocks, ptrdiff_t stride)
{
    record[0] = operation.target | sh_record_head(kind, first);
    record[1] = block;
    record[2] = blocks;
    record[3] = blocks > 1 ? (uint64_t)stride : block;
}

void sh_net_put_strided(struct sh_net_context *context, int pe, struct sh_place dest,
                        const void *source, struct sh_strides strides)
{
    struct operation operation = begin(context, pe);
    operation.is_data = true;
    size_t per_record = sh_network.largest_data / strides.block;
    bool direct = false;
    for (size_t done = 0, count; done < strides.blocks; done += count) {
        struct sh_place to = advanced(dest, done * (size_t)strides.dest);
        const char *from = (const char *)source + (ptrdiff_t)done * strides.source;
        count = per_record ? sh_min(strides.blocks - done, per_record) : 1;
        if (!per_record) {
            direct |= start_put(operation, to, from, strides.block, SH_NET_BLOCKING);
            continue;
        }
        uint64_t *record = request(operation, 4, count * strides.block, 0);
        describe_blocks(operation, record, SH_RECORD_PUT_STRIDED, to, strides.block, count,
                        strides.dest);
        sh_local_copy_strided(
            record + 4, from,
            (struct sh_strides){(ptrdiff_t)strides.block, strides.source, strides.block, count});
    }
    if (direct)
        await_transfers(operation);
    end(operation);
}

void sh_net_get_strided(struct sh_net_context *context, int pe, void *dest, struct sh_place source,
                        struct sh_strides strides)
{
    struct operation operation = begin(context, pe);
    size_t per_record = sh_network.largest_data / strides.block;
    bool direct = false;
    for (size_t done = 0, count; done < strides.blocks; done += count) {
        struct sh_place from = advanced(source, done * (size_t)strides.source);
        char *to = (char *)dest + (ptrdiff_t)done * strides.dest;
        count = per_record ? sh_min(strides.blocks - done, per_record) : 1;
        if (!per_record) {
            direct |= start_get(operation, to, from, strides.block);
            continue;
        }
        uint64_t *record = request(operation, 4, 0, SH_WORD + count * strides.block);
        describe_blocks(operation, record, SH_RECORD_GET_STRIDED, from, strides.block, count,
                        strides.source);
        sh_channel_await_reply(
            operation.channel,
            (struct sh_awaited_reply){to, strides.dest, (uint32_t)strides.block, (uint32_t)count});
    }
    if (direct)
        await_transfers(operation);
    end_fetch(operation, SH_NET_BLOCKING);
}

/* Atomics */

SH_INLINE void add_update(struct operation operation, struct sh_place word, struct sh_atomic atomic)
{
    uint64_t *record = request(operation, 2, 0, 0);
    record[0] =
        operation.target | sh_record_word_head(SH_RECORD_UPDATE, word, atomic.op, atomic.width);
    record[1] = atomic.value;
}

void sh_net_atomic(struct sh_net_context *context, int pe, struct sh_place word,
                   struct sh_atomic atomic, void *fetched, enum sh_net_mode mode)
{
    struct operation operation = begin(context, pe);
    if (!fetched && atomic.op != SH_ATOMIC_COMPARE_SWAP) {
        add_update(operation, word, atomic);
        end(operation);
        return;
    }
    sh_add_fetch(context, path_of(operation), fetched ? fetched : (void *)&context->port->discarded,
                 word, atomic);
    end_fetch(operation, fetched ? mode : SH_NET_NONBLOCKING);
}

void sh_net_put_signal(struct sh_net_context *context, int pe, struct sh_place dest,
                       const void *source, size_t bytes, struct sh_place signal,
                       struct sh_atomic update, enum sh_net_mode mode)
{
    struct operation operation = begin(context, pe);
    if (start_put(operation, dest, source, bytes, mode)) /* or the signal would overtake RDMA */
        await_transfers(operation);
    add_update(operation, signal, update);
    end(operation);
}
