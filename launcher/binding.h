/* Which CPUs each PE may run on. */
#ifndef SH_LAUNCHER_BINDING_H
#define SH_LAUNCHER_BINDING_H

#include "launcher/options.h"

#include <hwloc.h>
#include <sched.h>

/* The cores that oshrun itself may use. */
hwloc_topology_t binding_load_topology(void);
int binding_core_count(hwloc_topology_t topology);

struct binding {
    cpu_set_t *cpus; /* NULL leaves the PE unbound */
    size_t size;
};

/* One binding for each PE. */
struct binding *binding_plan(hwloc_topology_t topology, enum bind_choice choice, int npes);
void binding_free(struct binding *plan, int npes);

#endif
