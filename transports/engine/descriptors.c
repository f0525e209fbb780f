#include "transports/engine/descriptors.h"

#include "transports/engine/gateways.h"
#include "transports/engine/path.h"
#include "transports/engine/state.h"

#include <dirent.h>
#include <sys/resource.h>

enum {
    PER_ENDPOINT = 12,   /* on TCP, with one peer, libfabric takes 11 and UCX 6 */
    SOCKETS_PER_PEER = 2 /* and as many for the peer's own private port, out of the free half */
};

static rlim_t sockets_of(unsigned ports)
{
    const struct sh_transport_traits *traits = &sh_network.traits;
    size_t peers = (size_t)sh_network.job->npes - 1;
    if (traits->write_from == SIZE_MAX && traits->read_from == SIZE_MAX) /* RDMA has no gateways */
        peers = sh_min(peers, sh_gateways_most_peers() + SH_MAX_SHORTCUTS);
    return traits->pins ? 0 : (rlim_t)ports * SOCKETS_PER_PEER * peers;
}

void sh_descriptors_raise_limit(void)
{
    /* Twice, as open sockets are counted again among the future ones. No further, because child
     * processes inherit it, and some close every possible descriptor. */
    rlim_t wanted = 4 * ((rlim_t)SH_MAX_PORTS * PER_ENDPOINT + sockets_of(SH_MAX_PORTS));
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return;
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static rlim_t count_open(void)
{
    rlim_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

bool sh_descriptors_suffice(unsigned ports, struct sh_error *error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
        count_open() + PER_ENDPOINT + sockets_of(ports) <= limit.rlim_cur / 2)
        return true;
    return sh_fail(error, "it could use over half of the file descriptors; raise ulimit -n");
}
