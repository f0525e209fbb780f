/* Telling the network which nodes it can reach through a gateway. */
#ifndef SH_RUNTIME_JOB_GATEWAYS_H
#define SH_RUNTIME_JOB_GATEWAYS_H

#include <stdbool.h>

/* Collective, in a job with a network, after all PEs have agreed whether any is partly mapped. */
void sh_start_gateways(const char *routine, bool any_partly_mapped);

#endif
