/* Which PE of each node applies this PE's small operations there. */
#ifndef SH_TRANSPORTS_ENGINE_GATEWAYS_H
#define SH_TRANSPORTS_ENGINE_GATEWAYS_H

#include <stddef.h>
#include <stdint.h>

struct sh_gateway {
    int pe;
    uint16_t target;     /* how its records name the PE that was asked for; see batch.h */
    uint8_t target_bits; /* enough for any on that node */
};

/* `node_of` is as for sh_net_use_gateways. Until then every PE is its own gateway. No other thread
 * may be issuing operations. */
void sh_gateways_choose(const int *node_of);
void sh_gateways_forget(void);

struct sh_gateway sh_gateway_to(int pe);

/* How many gateways this PE has, or how many PEs have it for theirs if that is more. */
size_t sh_gateways_most_peers(void);

#endif
