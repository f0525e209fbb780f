/* How many PEs a one-host job has. */
#ifndef SH_LAUNCHER_PLACEMENT_H
#define SH_LAUNCHER_PLACEMENT_H

#include "launcher/options.h"
#include "launcher/topology.h"

/* Fills in the number of PEs if the command line left it out, and returns it. Warns of options
 * that have no effect on one host, and of limits that the number exceeds. */
int placement_count_pes(struct options *options, hwloc_topology_t topology);

int placement_count_slots(const struct options *options, hwloc_topology_t topology);

/* 0 without ppr. */
int placement_count_by_ppr(const struct policy *policy, hwloc_topology_t topology);

#endif
