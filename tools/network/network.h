/* The job behind oshinfo --network. All calls are collective, and PE 0 prints. */
#ifndef SH_TOOLS_NETWORK_NETWORK_H
#define SH_TOOLS_NETWORK_NETWORK_H

#include <stdbool.h>
#include <stddef.h>

/* Each PE is the target of one. That one is on another node, unless a node has most of the PEs. */
struct sh_pairing {
    int target, source;
    int far_from_first; /* a PE that shares no memory with PE 0; 0 if there is none */
};

/* Zeroed symmetric memory. Ends the job if there is none. */
void *sh_network_allocate(size_t bytes);

/* Prints each PE's host, transport and adapter. */
struct sh_pairing sh_network_survey(void);

/* Returns whether every operation gave the right result on every PE. */
bool sh_network_check(struct sh_pairing pairing);

void sh_network_measure(struct sh_pairing pairing);

#endif
