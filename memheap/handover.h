/* Hands extents' keys and descriptors to the node's other PEs, over local sockets.
 *
 * A thread answers requests and waits for nothing else, and a PE asks one neighbour at a time. So
 * there is no cycle of waits, and each PE has at most one descriptor in flight. */
#ifndef SH_MEMHEAP_HANDOVER_H
#define SH_MEMHEAP_HANDOVER_H

#include "memheap/backing.h"

/* What a neighbour needs in order to ask. Plain bytes, for the job's eyes only. */
struct sh_contact {
    uint64_t name[2]; /* of the socket, which anyone can list; zero if there is none */
    uint64_t secret[2];
};

struct sh_offer {
    struct sh_shm_key key;
    uint64_t lead, size; /* as in struct sh_backing */
};

/* Starts answering. If it cannot, the contact reaches nobody. */
struct sh_contact sh_handover_start(void);
void sh_handover_stop(void);

/* `fd` becomes a descriptor for the caller to close, or -1 if the key needs none. */
bool sh_handover_fetch(const struct sh_contact *owner, enum sh_segment segment, size_t index,
                       struct sh_offer *offer, int *fd, struct sh_error *error);

#endif
