/* This host's sockets, caches and cores, as far as oshrun itself may use them. */
#ifndef SH_LAUNCHER_TOPOLOGY_H
#define SH_LAUNCHER_TOPOLOGY_H

#include "launcher/policy.h"

#include <hwloc.h>

/* Caches are left out unless the policy names one. */
hwloc_topology_t topology_load(const struct policy *policy);

/* Likewise, but leaves the environment as it was. */
hwloc_topology_t topology_load_before_exec(const struct policy *policy);

/* The caller frees `cpus`; the sets themselves are the topology's. */
struct parts {
    hwloc_const_cpuset_t *cpus;
    int count;
};

/* The parts of one level that have CPUs in `within`, in order. NULL is the whole host. */
struct parts topology_parts(hwloc_topology_t topology, enum level level,
                            hwloc_const_cpuset_t within);
int topology_count(hwloc_topology_t topology, enum level level);

#endif
