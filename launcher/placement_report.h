/* Says where the PEs of a one-host job run. */
#ifndef SH_LAUNCHER_PLACEMENT_REPORT_H
#define SH_LAUNCHER_PLACEMENT_REPORT_H

#include "launcher/binding.h"
#include "launcher/options.h"

/* For --display-map and --report-bindings, in prterun's formats. */
void placement_report(const struct options *options, hwloc_topology_t topology,
                      const struct binding *plan);

#endif
