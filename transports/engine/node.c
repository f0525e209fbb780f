#include "transports/engine/node.h"

#include "base/sleepers.h"
#include "transports/engine/state.h"

#include <stdlib.h>

/* By target, as the decoder's table is. */
struct sh_neighbour {
    int pe;
    bool was_served; /* since its pulse was last seen to change */
    uint64_t pulse, silence_ns;
};

static _Atomic size_t pulse_offset = SIZE_MAX;

void sh_node_open(struct sh_port *port)
{
    const struct sh_job *job = sh_network.job;
    size_t count = 1 + (size_t)job->node_size;
    port->targets = (struct sh_targets){sh_alloc(count, sizeof *port->targets.all), count,
                                        sh_alloc(count, sizeof *port->targets.reached), 0};
    port->neighbours = sh_alloc(count, sizeof *port->neighbours);
    for (size_t target = 0; target < count; target++) {
        int pe = port->neighbours[target].pe = target ? job->node_pes[target - 1] : job->me;
        port->targets.all[target].segments = target ? sh_space.peers[pe].view : sh_space.own;
    }
}

void sh_node_close(struct sh_port *port)
{
    free(port->targets.all);
    free(port->targets.reached);
    free(port->neighbours);
}

/* This PE's own waiters are woken by whoever polled. */
void sh_node_finish_batch(struct sh_port *port, bool wakes)
{
    while (port->targets.reached_count) {
        unsigned index = port->targets.reached[--port->targets.reached_count];
        struct sh_target *target = &port->targets.all[index];
        struct sh_neighbour *neighbour = &port->neighbours[index];
        target->is_reached = false;
        neighbour->was_served = index > 0;
        if (index == 0 || !sh_range_size(target->written))
            continue;
        if (wakes)
            sh_wake(neighbour->pe);
        else if (sh_sleeper_has(neighbour->pe, SH_WATCHES))
            sh_wake_watcher(neighbour->pe, target->written);
    }
}

void sh_node_set_pulse(size_t offset)
{
    atomic_store(&pulse_offset, offset);
}

/* NULL while there is none. */
static uint64_t *pulse_in(const struct sh_view *segments)
{
    const struct sh_view *control = &segments[SH_SEGMENT_CONTROL];
    size_t offset = atomic_load(&pulse_offset);
    return sh_view_holds(control, offset, 1) ? (uint64_t *)(control->base + offset) : NULL;
}

void sh_node_beat(void)
{
    uint64_t *pulse = pulse_in(sh_space.own);
    if (pulse)
        __atomic_fetch_add(pulse, 1, __ATOMIC_RELAXED);
}

int sh_node_find_silent(struct sh_port *port, uint64_t elapsed_ns, double seconds)
{
    for (size_t target = 1; target < port->targets.count; target++) {
        struct sh_neighbour *neighbour = &port->neighbours[target];
        const uint64_t *pulse =
            neighbour->was_served ? pulse_in(port->targets.all[target].segments) : NULL;
        if (!pulse)
            continue;
        /* The first look after a request only learns the count. */
        uint64_t count = __atomic_load_n(pulse, __ATOMIC_RELAXED);
        if (neighbour->silence_ns && count != neighbour->pulse) {
            neighbour->was_served = false;
            neighbour->silence_ns = 0;
            continue;
        }
        if ((double)neighbour->silence_ns > seconds * 1e9)
            return neighbour->pe;
        neighbour->pulse = count;
        neighbour->silence_ns += elapsed_ns;
    }
    return -1;
}
