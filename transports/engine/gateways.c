#include "transports/engine/gateways.h"

#include "base/range.h"
#include "transports/engine/batch.h"
#include "transports/engine/state.h"

#include <stdlib.h>

static struct sh_gateway *gateways; /* by PE */
static size_t most_peers;

/* Kept at the index of the node's lowest PE. */
struct node {
    int size, gateway;
};

static uint8_t bits_for(int number)
{
    return (uint8_t)(32 - __builtin_clz((unsigned)number));
}

/* A PE's gateway on a node is the one with its own rank there, modulo the node's size. So equal
 * nodes share the work evenly, and two PEs that are each other's gateways share one connection. */
void sh_gateways_choose(const int *node_of)
{
    const struct sh_job *job = sh_network.job;
    struct node *nodes = sh_alloc((size_t)job->npes, sizeof *nodes);
    int *ranks = sh_alloc((size_t)job->npes, sizeof *ranks);
    for (int pe = 0; pe < job->npes; pe++)
        ranks[pe] = nodes[node_of[pe]].size++;

    size_t reached = 0, served = 0;
    for (int pe = 0; pe < job->npes; pe++) {
        struct node *node = &nodes[node_of[pe]];
        bool is_remote = node_of[pe] != node_of[job->me];
        if (ranks[pe] == job->node_rank % node->size) {
            node->gateway = pe;
            reached += is_remote;
        }
        served += is_remote && ranks[pe] % nodes[node_of[job->me]].size == ranks[job->me];
    }
    most_peers = sh_max(reached, served);

    gateways = sh_alloc((size_t)job->npes, sizeof *gateways);
    for (int pe = 0; pe < job->npes; pe++) {
        const struct node *node = &nodes[node_of[pe]];
        bool is_direct = pe == node->gateway || node_of[pe] == node_of[job->me] ||
                         bits_for(node->size) > SH_MAX_TARGET_BITS;
        gateways[pe] = is_direct ? (struct sh_gateway){.pe = pe}
                                 : (struct sh_gateway){node->gateway, (uint16_t)(ranks[pe] + 1),
                                                       bits_for(node->size)};
    }
    free(ranks);
    free(nodes);
}

void sh_gateways_forget(void)
{
    free(gateways);
    gateways = NULL;
}

struct sh_gateway sh_gateway_to(int pe)
{
    return gateways ? gateways[pe] : (struct sh_gateway){.pe = pe};
}

size_t sh_gateways_most_peers(void)
{
    return gateways ? most_peers : (size_t)sh_network.job->npes - 1;
}
