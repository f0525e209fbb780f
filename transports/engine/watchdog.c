#include "transports/engine/watchdog.h"

#include "base/settings.h"
#include "transports/engine/buffer.h"
#include "transports/engine/channel.h"
#include "transports/engine/fatal.h"
#include "transports/engine/node.h"
#include "transports/engine/state.h"

enum { NS_PER_SECOND = 1000000000, SHORTAGE_NS = NS_PER_SECOND, REFUSALS_PER_WORK = 8 };

/* A connection also breaks when a PE ends the job on purpose. The launcher gets this long to end
 * us with the real cause. */
static const uint64_t failure_grace_ns = 3ULL * NS_PER_SECOND;

/* Near a limit, malloc also leaves ENOMEM behind when its second try works. So it is a shortage
 * only while refusals far outnumber the work that gets done. */
static void check_memory(struct sh_port *port, uint64_t elapsed_ns)
{
    bool starved = port->shortage.refusals > REFUSALS_PER_WORK * port->shortage.finished;
    port->shortage.age_ns = starved ? port->shortage.age_ns + elapsed_ns : 0;
    port->shortage.refusals = port->shortage.finished = 0;
    if (port->shortage.age_ns >= SHORTAGE_NS || port->failure.lacked_memory)
        sh_network_die_later(
            "%s cannot get the memory that it needs%s%s; raise ulimit -v, -d or -l, or have the "
            "program use less memory or fewer private contexts",
            sh_network.traits.name, port->failure.happened ? ": " : "", port->failure.reason);
}

static void check_failure(struct sh_port *port, uint64_t elapsed_ns)
{
    if (!port->failure.happened || (port->failure.age_ns += elapsed_ns) < failure_grace_ns)
        return;
    if (port->failure.pe < 0)
        sh_network_die_later("%s failed: %s; check the network", sh_network.traits.name,
                             port->failure.reason);
    else
        sh_network_die_later(
            "lost the connection to PE %d (%s: %s); check that PE, its host and the network",
            port->failure.pe, sh_network.traits.name, port->failure.reason);
}

static void check_silence(struct sh_channel *channel, uint64_t elapsed_ns)
{
    if (sh_channel_is_acknowledged(channel, channel->sent) && !channel->transfers) {
        channel->silence_ns = 0;
        return;
    }
    double timeout = sh_settings.peer_timeout;
    if (timeout > 0 && (double)channel->silence_ns > timeout * NS_PER_SECOND)
        sh_network_die_later(
            "PE %d has not answered for %g s; check its host and the network, or raise "
            "SYMHEAP_PEER_TIMEOUT",
            channel->pe, timeout);
    channel->silence_ns += elapsed_ns;
}

/* Its memory outlasts a neighbour, so the PEs that this one answers would never notice. */
static void check_neighbours(struct sh_port *port, uint64_t elapsed_ns)
{
    double timeout = sh_settings.peer_timeout;
    int pe = timeout > 0 ? sh_node_find_silent(port, elapsed_ns, timeout) : -1;
    if (pe >= 0)
        sh_network_die_later("PE %d has not answered for %g s; check whether it is stopped or has "
                             "died, or raise SYMHEAP_PEER_TIMEOUT",
                             pe, timeout);
}

/* Time is counted in checks, so a job that was suspended as a whole does not blame its peers. */
void sh_watchdog_check(void)
{
    sh_node_beat();
    unsigned count = atomic_load(&sh_network.port_count);
    for (unsigned index = 0; index < count && !atomic_load(&sh_network.stopping); index++) {
        struct sh_port *port = sh_network.ports[index];
        sh_port_lock(port);
        check_memory(port, SH_WATCHDOG_PERIOD_NS);
        check_failure(port, SH_WATCHDOG_PERIOD_NS);
        check_neighbours(port, SH_WATCHDOG_PERIOD_NS);
        if (port->credits_sent || port->unfinished)
            for (struct sh_channel *channel = port->channels; channel; channel = channel->next)
                check_silence(channel, SH_WATCHDOG_PERIOD_NS);
        sh_buffers_trim(port);
        sh_port_unlock(port);
    }
}
