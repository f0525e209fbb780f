/* The answering side of handover.h, and the messages between the two.
 *
 * Each PE has a thread that lends its own extents. On a host's first PE it is also the depot: it
 * keeps what each PE of the host offers in a round, and hands out many offers in one message. It
 * serves one connection at a time, and a PE that has connected waits for nothing else. So there is
 * no cycle of waits, and only one large message of descriptors is in flight on a host. */
#ifndef SH_MEMHEAP_DEPOT_H
#define SH_MEMHEAP_DEPOT_H

#include "memheap/backing.h"
#include "memheap/local_socket.h"

#include <sched.h>

/* What a PE needs in order to ask another. Plain bytes, for the job's eyes only. */
struct sh_contact {
    struct sh_socket_name name; /* zero if there is no socket */
    uint64_t secret[2];
};

enum sh_offer_state {
    SH_OFFER_MISSING,
    SH_OFFER_COMPLETE, /* with a descriptor in the message, if the key needs one */
    SH_OFFER_AT_OWNER, /* the descriptor did not arrive, or there was no room for it */
};

struct sh_offer {
    struct sh_shm_key key;
    uint64_t lead, size; /* as in struct sh_backing */
    struct sh_contact owner;
    uint64_t state; /* enum sh_offer_state */
};

/* What the PEs of a host pool at start-up. Each field is the union of theirs. */
struct sh_host_facts {
    cpu_set_t cpus;
    uint64_t lacks_control; /* a PE could not map a neighbour's control segment */
};

enum sh_request_kind {
    SH_REQUEST_BORROW,  /* answered by the offer of the PE's own extent */
    SH_REQUEST_DEPOSIT, /* answered by a byte */
    SH_REQUEST_COLLECT, /* answered by `count` offers */
    SH_REQUEST_POOL,    /* answered by the facts so far */
};

struct sh_request {
    uint64_t secret[2];
    uint64_t kind;
    uint64_t round;
    union {
        struct sh_host_facts pool;
        struct {
            uint32_t segment, index;
        } borrow;
        struct {
            uint64_t host_rank;
            struct sh_offer offer;
        } deposit;
        struct {
            uint32_t host_rank, count;
        } collect;
    };
};

/* Starts answering, with room for the offers of that many PEs. If it cannot, the contact reaches
 * nobody. */
struct sh_contact sh_depot_start(size_t pes);
void sh_depot_stop(void);

struct sh_offer sh_depot_offer_of(const struct sh_backing *backing);

/* Drops the offers of that round and earlier ones. Those of the next may be here already. */
void sh_depot_clear(uint64_t round);

#endif
