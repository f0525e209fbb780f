#include "launcher/placement.h"

#include "base/machine.h"

#include <limits.h>

int placement_count_slots(const struct options *options, hwloc_topology_t topology)
{
    if (options->hosts.count)
        return hosts_total_slots(&options->hosts);
    int cpus =
        topology_count(topology, options->policy.cpus_are_hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE);
    int quota = sh_machine_cpu_quota();
    return cpus < quota ? cpus : quota;
}

int placement_count_by_ppr(const struct policy *policy, hwloc_topology_t topology)
{
    if (!policy->pes_per_part)
        return 0;
    int parts = topology_count(topology, policy->map_level);
    long count = (long)policy->pes_per_part * (parts ? parts : 1);
    return count < INT_MAX ? (int)count : INT_MAX;
}

static int default_count(const struct options *options, hwloc_topology_t topology)
{
    const struct policy *policy = &options->policy;
    if (options->pes_per_host)
        return options->pes_per_host;
    if (policy->pes_per_part)
        return placement_count_by_ppr(policy, topology);
    int count =
        placement_count_slots(options, topology) / (policy->cpus_per_pe ? policy->cpus_per_pe : 1);
    return count ? count : 1;
}

static void warn_of_prterun_options(const struct options *options)
{
    const struct words *words = &options->policy.prterun_words;
    if (words->count)
        warn_that("--map-by '%s': '%s' has no effect on one host; give slot, node, core, socket or "
                  "ppr:N:node, perhaps with :PE=N",
                  options->policy.map_text, words->items[0]);
    for (size_t i = 0; i < options->prte_parameters.count; i++)
        warn_that("--prtemca %s has no effect on one host", options->prte_parameters.items[i]);
}

int placement_count_pes(struct options *options, hwloc_topology_t topology)
{
    const struct policy *policy = &options->policy;
    if (options->programs[0].npes == 0)
        options->programs[0].npes = default_count(options, topology);
    int npes = options_total_pes(options), by_ppr = placement_count_by_ppr(policy, topology);
    if (options->pes_per_host && npes > options->pes_per_host)
        quit(STATUS_USAGE, "%d PEs with -N %d need more than this one host; name them with --host",
             npes, options->pes_per_host);
    if (policy->forbids_oversubscription && npes > placement_count_slots(options, topology))
        warn_that("--map-by '%s': %d PEs do not fit in %d slots, but all run here",
                  policy->map_text, npes, placement_count_slots(options, topology));
    if (by_ppr && npes > by_ppr)
        warn_that("--map-by %s has room for %d PEs on this one host, but all %d run here",
                  policy->map_text, by_ppr, npes);
    hosts_warn_of_excess(&options->hosts, &(struct host_load){.npes = npes});
    warn_of_prterun_options(options);
    return npes;
}
