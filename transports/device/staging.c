#include "transports/device/staging.h"

#include "base/machine.h"
#include "base/wait.h"
#include "transports/device/copy.h"
#include "transports/device/state.h"

#include <pthread.h>

enum { PROBE_GAP_NS = 500000000 };

static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;

/* What one slot holds: some whole blocks, or a piece of one. */
struct part {
    size_t index; /* of the slot */
    struct sh_slot *slot;
    char *local;
    size_t remote_offset;
    ptrdiff_t local_stride, remote_stride;
    size_t block, blocks;
};

static size_t divide_up(size_t count, size_t by)
{
    return (count + by - 1) / by;
}

static size_t count_parts(struct sh_strides strides)
{
    return strides.block > SH_SLOT_BYTES ? strides.blocks * divide_up(strides.block, SH_SLOT_BYTES)
                                         : divide_up(strides.blocks, SH_SLOT_BYTES / strides.block);
}

static struct part part_of(const struct sh_staged *transfer, size_t number)
{
    struct sh_strides strides = transfer->strides;
    size_t pieces = divide_up(strides.block, SH_SLOT_BYTES);
    size_t most_blocks = sh_max(SH_SLOT_BYTES / strides.block, 1);
    size_t first = number / pieces * most_blocks, within = number % pieces * SH_SLOT_BYTES;
    ptrdiff_t local_stride = transfer->is_put ? strides.source : strides.dest;
    ptrdiff_t remote_stride = transfer->is_put ? strides.dest : strides.source;
    return (struct part){.index = number % SH_SLOTS,
                         .slot = &sh_device.area->slots.own[number % SH_SLOTS],
                         .local = transfer->local + first * (size_t)local_stride + within,
                         .remote_offset = first * (size_t)remote_stride + within,
                         .local_stride = local_stride,
                         .remote_stride = remote_stride,
                         .block = sh_min(strides.block - within, SH_SLOT_BYTES),
                         .blocks = sh_min(strides.blocks - first, most_blocks)};
}

static struct sh_strides into_slot(struct part part, ptrdiff_t stride)
{
    return (struct sh_strides){(ptrdiff_t)part.block, stride, part.block, part.blocks};
}

static struct sh_strides out_of_slot(struct part part, ptrdiff_t stride)
{
    return (struct sh_strides){stride, (ptrdiff_t)part.block, part.block, part.blocks};
}

/* Between the local buffer and a slot. */

static void start_local(const struct sh_staged *transfer, struct part part)
{
    struct sh_device_copy copy = {part.local, part.slot->data, out_of_slot(part, part.local_stride),
                                  false};
    if (transfer->is_put)
        copy = (struct sh_device_copy){part.slot->data, part.local,
                                       into_slot(part, part.local_stride), false};
    if (!transfer->local_is_device) {
        sh_local_copy_strided(copy.dest, copy.source, copy.strides);
        return;
    }
    sh_device_copy_on(transfer->routine, copy, sh_device.own.stream);
    SH_CUDA_OR_DIE(transfer->routine, cuEventRecord, sh_device.own.copied[part.index],
                   sh_device.own.stream);
}

static void finish_local(const struct sh_staged *transfer, struct part part)
{
    if (transfer->local_is_device)
        SH_CUDA_OR_DIE(transfer->routine, cuEventSynchronize, sh_device.own.copied[part.index]);
}

/* Between a slot and the other PE. */

static void move_host_part(const struct sh_staged *transfer, struct part part)
{
    struct sh_place place = transfer->host_place;
    place.offset += part.remote_offset;
    char *data = part.slot->data;
    if (part.blocks == 1 && transfer->is_put)
        sh_net_put(transfer->net, transfer->pe, place, data, part.block, SH_NET_BLOCKING);
    else if (part.blocks == 1)
        sh_net_get(transfer->net, transfer->pe, data, place, part.block, SH_NET_BLOCKING);
    else if (transfer->is_put)
        sh_net_put_strided(transfer->net, transfer->pe, place, data,
                           out_of_slot(part, part.remote_stride));
    else
        sh_net_get_strided(transfer->net, transfer->pe, data, place,
                           into_slot(part, part.remote_stride));
}

static void update(uint64_t *word, enum sh_atomic_op op, uint64_t value, int pe)
{
    sh_area_put_signal(NULL, NULL, 0, word, (struct sh_atomic){op, sizeof *word, value, 0}, pe);
}

static void start_remote(const struct sh_staged *transfer, struct part part)
{
    if (!transfer->remote_is_device) {
        move_host_part(transfer, part);
        return;
    }
    struct sh_device_place place = transfer->device_place;
    place.offset += part.remote_offset;
    part.slot->request = (struct sh_slot_request){place, (size_t)part.remote_stride, part.block,
                                                  part.blocks, transfer->is_put};
    __atomic_store_n(&part.slot->is_served, 0, __ATOMIC_RELAXED);
    /* Updates release, and arrive in order. */
    size_t bit = (size_t)sh_device.job->me * SH_SLOTS + part.index;
    update(&sh_device.area->posted[bit / 64], SH_ATOMIC_OR, UINT64_C(1) << bit % 64, transfer->pe);
    update(&sh_device.area->doorbell, SH_ATOMIC_ADD, 1, transfer->pe);
}

static void finish_remote(const struct sh_staged *transfer, struct part part)
{
    if (!transfer->remote_is_device)
        return;
    /* Unwatched, because a PE that has finalized still serves. */
    struct sh_wait wait = sh_wait_for(transfer->routine, SH_WAIT_UNWATCHED);
    uint64_t probed_ns = sh_now_ns();
    /* Acquires the data of a get. */
    while (!__atomic_load_n(&part.slot->is_served, __ATOMIC_ACQUIRE)) {
        sh_wait_pause(&wait);
        if (sh_now_ns() - probed_ns < PROBE_GAP_NS)
            continue;
        /* The transport notices a silent peer only by a message that goes unanswered. */
        update(&sh_device.area->doorbell, SH_ATOMIC_ADD, 0, transfer->pe);
        probed_ns = sh_now_ns();
    }
    sh_cpu_note_order_through_peers();
}

struct stage {
    void (*start)(const struct sh_staged *transfer, struct part part);
    void (*finish)(const struct sh_staged *transfer, struct part part);
};

/* Half of the slots fill while the others empty. */
static void run_pipeline(const struct sh_staged *transfer, struct stage fill, struct stage empty)
{
    size_t count = count_parts(transfer->strides), lag = SH_SLOTS / 2;
    for (size_t step = 0; step < count + SH_SLOTS; step++) {
        if (step >= SH_SLOTS)
            empty.finish(transfer, part_of(transfer, step - SH_SLOTS));
        if (step < count)
            fill.start(transfer, part_of(transfer, step));
        if (step >= lag && step - lag < count) {
            fill.finish(transfer, part_of(transfer, step - lag));
            empty.start(transfer, part_of(transfer, step - lag));
        }
    }
}

void sh_stage(const struct sh_staged *transfer)
{
    struct stage local = {start_local, finish_local}, remote = {start_remote, finish_remote};
    void *held = sh_iterations_hold(); /* another of this thread's would block on the lock */
    /* The server is no part of the context's stream, and must not overtake what is fenced there. */
    if (transfer->remote_is_device && transfer->net)
        sh_net_quiet_pes(transfer->net, &transfer->pe, 1);
    pthread_mutex_lock(&slots_lock);
    if (transfer->is_put)
        run_pipeline(transfer, local, remote);
    else
        run_pipeline(transfer, remote, local);
    pthread_mutex_unlock(&slots_lock);
    sh_iterations_release(held);
}
