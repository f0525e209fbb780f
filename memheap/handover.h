/* Brings the keys and descriptors of extents to the node's other PEs, through the depot of the
 * host's first PE.
 *
 * Each extent takes a round, which all PEs of the host go through in step: they begin it, deposit,
 * pass a barrier, collect, pass a barrier, and end it. */
#ifndef SH_MEMHEAP_HANDOVER_H
#define SH_MEMHEAP_HANDOVER_H

#include "memheap/depot.h"

/* Collective over the host. */
void sh_handover_start(const struct sh_job *job);
void sh_handover_stop(void);

void sh_handover_begin_round(void);
/* Lets go of the offers of this round and of earlier ones. */
void sh_handover_end_round(void);

bool sh_handover_deposit(const struct sh_backing *backing, struct sh_error *error);

/* One neighbour's offer, or why there is none. */
struct sh_delivery {
    int node_rank;
    const struct sh_offer *offer; /* NULL if there is none */
    int fd;                       /* for the time of the call, if the key needs one */
    struct sh_error *error;
};

/* Calls `take` once for each neighbour. */
void sh_handover_collect(enum sh_segment segment, size_t index,
                         void (*take)(void *context, struct sh_delivery delivery), void *context);

/* Adds `facts` to the depot's, and replaces them with the union so far. They stay as they are on a
 * PE that has never reached the depot, and so neither maps nor is mapped. */
void sh_handover_pool(struct sh_host_facts *facts);

/* Asks the owner itself. `fd` becomes a descriptor for the caller to close, or -1. */
bool sh_handover_borrow(const struct sh_contact *owner, enum sh_segment segment, size_t index,
                        struct sh_offer *offer, int *fd, struct sh_error *error);

#endif
