/* Which CPUs each PE of a one-host job may run on. */
#ifndef SH_LAUNCHER_BINDING_H
#define SH_LAUNCHER_BINDING_H

#include "launcher/topology.h"

#include <sched.h>

struct binding {
    hwloc_cpuset_t set; /* NULL leaves the PE unbound */
    cpu_set_t *cpus;    /* the same for the kernel; NULL too on a simulated topology */
    size_t size;
};

/* One binding for each PE. Warns of whatever in the policy this host cannot do. */
struct binding *binding_plan(hwloc_topology_t topology, const struct policy *policy, int npes);
void binding_free(struct binding *plan, int npes);

/* Whether the policy leaves each PE the CPUs that it asks for, or else one, to itself. */
bool binding_fits(hwloc_topology_t topology, const struct policy *policy, int npes);

#endif
