/* The hosts of a Flux allocation. Flux tells them through its commands only. */
#ifndef SH_LAUNCHER_FLUX_H
#define SH_LAUNCHER_FLUX_H

#include "launcher/hosts.h"

/* Returns whether this runs in the script or shell of "flux batch", "flux alloc" or "flux start".
 * If that has several hosts, adds them, with a slot for each core. */
bool flux_find_allocation(struct host_list *hosts);

#endif
