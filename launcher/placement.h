/* How many PEs a one-host job has, and the reports of where they run. */
#ifndef SH_LAUNCHER_PLACEMENT_H
#define SH_LAUNCHER_PLACEMENT_H

#include "launcher/binding.h"
#include "launcher/options.h"

/* Fills in the number of PEs if the command line left it out, and returns it. Warns of options
 * that have no effect on one host, and of limits that the number exceeds. */
int placement_count_pes(struct options *options, hwloc_topology_t topology);

/* For --display-map and --report-bindings, in prterun's formats. */
void placement_report(const struct options *options, hwloc_topology_t topology,
                      const struct binding *plan);

#endif
