/* Starting and stopping the network. */
#include "transports/engine/address.h"
#include "transports/engine/descriptors.h"
#include "transports/engine/endpoint.h"
#include "transports/engine/gateways.h"
#include "transports/engine/net.h"
#include "transports/engine/node.h"
#include "transports/engine/path.h"
#include "transports/engine/progress.h"
#include "transports/engine/receive.h"
#include "transports/engine/state.h"
#include "transports/engine/work.h"
#include "transports/modules/adapters.h"
#include "transports/modules/loader.h"
#include "transports/modules/process_state.h"

#include <inttypes.h>
#include <stdlib.h>

/* Room for a batch's header and the longest record's words. */
enum { RECORD_OVERHEAD = 64 };
_Static_assert(sizeof(struct sh_batch_header) + 4 * SH_WORD <= RECORD_OVERHEAD, "records must fit");
_Static_assert(SH_MAX_ADDRESS + RECORD_OVERHEAD <= SH_MIN_MESSAGE, "an address must fit");

static struct sh_transport_host host;

static void tell_of_passed_over(const struct sh_job *job, const struct sh_transport_traits *traits)
{
    if (traits->on_adapter || job->me != 0)
        sh_debug("cannot open %s", traits->passed_over);
    else
        sh_warn(NULL,
                "cannot open %s; the job goes on over sockets, which is far slower. To choose "
                "that without this warning, set FI_PROVIDER=tcp",
                traits->passed_over);
}

static void open_transport(const struct sh_job *job)
{
    host = (struct sh_transport_host){
        .npes = job->npes,
        .one_host = job->host_size == job->npes,
        .device = sh_extents_device(),
        .alloc = sh_alloc,
        .received = sh_channels_receive,
        .finished = sh_work_finished,
        .failed = sh_port_failed,
        .host_rank = job->host_rank,
        .adapter = sh_adapter_find(),
    };
    struct sh_error error;
    sh_network = (struct sh_network){.job = job, .doorbell = -1};
    sh_network.transport = sh_transport_open(&host, &sh_network.traits, &error);
    if (!sh_network.transport)
        sh_die(NULL,
               "some PEs can only be reached by a network, but no transport works (%s); "
               "install UCX or libfabric, or correct SYMHEAP_TRANSPORT and their settings",
               error.text);
    if (sh_network.traits.lasting_variable)
        putenv(sh_network.traits.lasting_variable);
    if (*sh_network.traits.passed_over)
        tell_of_passed_over(job, &sh_network.traits);
    /* Whole multiples of the overhead, so that splitting a put never splits an element. */
    sh_network.traits.message_size -= sh_network.traits.message_size % RECORD_OVERHEAD;
    sh_network.largest_data = sh_network.traits.message_size - RECORD_OVERHEAD;
}

void sh_net_start(const struct sh_job *job)
{
    open_transport(job);
    sh_descriptors_raise_limit();
    struct sh_error error;
    struct sh_port *port = sh_port_open(&error);
    if (!port)
        sh_die(NULL,
               "cannot open an endpoint of %s: %s; check its devices, ulimit -n and ulimit -v",
               sh_network.traits.name, error.text);
    sh_debug("network: %s on %s, messages of up to %s", sh_network.traits.name,
             sh_network.traits.device, sh_size_text(sh_network.traits.message_size).text);
    sh_address_publish(port);
    job->exchange();
    size_t size;
    free(sh_address_look_up(0, &size)); /* if all agree with PE 0, all agree */
    sh_progress_start();
}

void sh_net_use_gateways(const int *node_of, struct sh_place pulse)
{
    struct sh_port *port = sh_network.ports[0];
    sh_node_set_pulse(pulse.offset);
    sh_port_lock(port);
    sh_gateways_choose(node_of);
    sh_paths_forget(port);
    sh_port_unlock(port);
}

const struct sh_transport_traits *sh_net_traits(void)
{
    return &sh_network.traits;
}

static void report_traffic(const struct sh_port *port)
{
    const struct sh_traffic *sent = &port->traffic;
    sh_debug("network port %u: %zu peers, %" PRIu64 " operations, %" PRIu64 " batches, %" PRIu64
             " replies, %" PRIu64 " acknowledgements, %" PRIu64 " RDMA transfers",
             port->index, port->channel_count, sent->operations, sent->requests, sent->replies,
             sent->acknowledgements, sent->transfers);
}

void sh_net_stop(void)
{
    /* Our own requests are done, but a peer may still need an acknowledgement from us. The
     * launcher's barrier ends that regress, while the progress thread goes on answering. */
    atomic_store(&sh_network.stopping, true);
    sh_network.job->exchange();
    sh_progress_stop();
    struct sh_process_state *kept = sh_process_state_keep();
    for (unsigned index = atomic_exchange(&sh_network.port_count, 0); index-- > 0;) {
        report_traffic(sh_network.ports[index]);
        sh_port_close(sh_network.ports[index]);
    }
    sh_gateways_forget();
    sh_node_set_pulse(SIZE_MAX);
    sh_network.transport->close();
    sh_process_state_restore(kept);
}
