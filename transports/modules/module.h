/* The contract between the library and a transport module, which exports one sh_transport_module
 * and does not link libshmem.
 *
 * A transport delivers each message once and whole, in any order and after any delay. It need not
 * order RDMA transfers either, against messages or each other. The library makes one call at a time
 * on a port and on what belongs to it; calls on different ports may overlap.
 *
 * If `connect`, `start` or `poll` is refused memory, errno is ENOMEM when it returns or calls
 * `failed`. That is how the library tells a shortage from a busy or broken network.
 *
 * A module may call `received`, `finished` and `failed` from within its network library's own
 * callbacks, where most calls into that library are unsafe. So each of the three makes only the
 * calls into the module that it lists. Above all, none of them polls, which UCX forbids, or
 * connects, which makes UCX 1.13 move the buffer that it is still reading. They run under the
 * port's lock, so none of them waits or ends the job either, unless `alloc` finds no memory.
 * tests/network/reorder.c enforces this. */
#ifndef SH_TRANSPORTS_MODULES_MODULE_H
#define SH_TRANSPORTS_MODULES_MODULE_H

#include "base/diag.h"

#include <stdint.h>

enum {
    SH_TRANSPORT_ABI = 2,
    SH_MAX_ADDRESS = 4000,
    SH_MIN_MESSAGE = 4096,
};

/* Each module defines these for itself. */
struct sh_endpoint;   /* a port's network resources */
struct sh_route;      /* from an endpoint to a remote one */
struct sh_region;     /* registered local memory */
struct sh_remote_key; /* permission to reach a remote region by a route */

/* The library's names for the two ends of a route. Modules only hand them back. */
struct sh_port;
struct sh_channel;

/* A region as its owner describes it to a peer. */
struct sh_packed_key {
    uint64_t base; /* the remote address of the region's first byte */
    uint32_t size; /* of `bytes`; 0 if the region could not be registered */
    unsigned char bytes[500];
};

enum sh_work_kind {
    SH_WORK_SEND,  /* finished when `local` and `tail` may be reused */
    SH_WORK_WRITE, /* finished when the data is in the target's memory, unless `writes_linger` */
    SH_WORK_READ   /* finished when the data is in `local` */
};

struct sh_work {
    void *scratch[8]; /* the module's, from start to finish */
    enum sh_work_kind kind;
    struct sh_route *route;
    void *local;
    size_t size;
    const void *tail; /* the rest of a message, if `tail_size` is not 0 */
    size_t tail_size;
    struct sh_region *region; /* holds `local`, if the traits ask for that */
    uint64_t remote;
    struct sh_remote_key *key;

    struct sh_channel *channel;
    struct sh_work *next;
};

enum sh_start_result {
    SH_WORK_STARTED, /* `finished` follows */
    SH_WORK_DONE,
    SH_WORK_BUSY /* try again after a poll */
};

/* What the library tells a module, and does for it. It outlives the module's `close`. */
struct sh_transport_host {
    int npes;
    bool one_host;      /* if so, listen on loopback only, unless on RDMA or told otherwise */
    const char *device; /* the RDMA device to prefer, as "name:port", or NULL */

    /* Zeroed memory, to be released with free. Never NULL. */
    void *(*alloc)(size_t count, size_t size);
    /* Called from `poll` only. It may call `add_region` and `start`, both for a send. */
    void (*received)(struct sh_port *port, const void *message, size_t size);
    /* Called at any time during a call on the port. It may call `remove_region`. */
    void (*finished)(struct sh_work *work);
    /* Called at any time too, and calls nothing. The job will end, so work on a broken route need
     * never finish. `channel` is NULL if the module cannot tell which route broke. */
    void (*failed)(struct sh_port *port, struct sh_channel *channel, const char *reason);

    int host_rank;       /* this PE's among those of its host, for sharing out adapters */
    const char *adapter; /* one of the host's RDMA devices, or NULL if it has none that works */
};

/* Zeroed before `open`, so a module that knows fewer fields still loads. New ones go last. */
struct sh_transport_traits {
    char name[96];        /* for messages. PEs whose names differ cannot talk to each other */
    char device[64];      /* for messages */
    size_t message_size;  /* the largest message, at least SH_MIN_MESSAGE */
    size_t tail_from;     /* the size from which a tail beats a copy, or SIZE_MAX */
    size_t write_from;    /* the size from which RDMA beats messages, or SIZE_MAX */
    size_t read_from;     /* likewise */
    size_t transfer_size; /* the largest RDMA transfer */
    bool pins;            /* a device holds on to the pages that it registers or transfers */
    bool local_regions;   /* local buffers need a region too */
    bool on_adapter;      /* traffic goes by an RDMA device, and not by the kernel's sockets */
    bool one_sided;       /* RDMA transfers finish without the target's CPU */
    /* A finished write may still be on its way from the target's adapter to its memory. A later
     * read by the same route finishes only after it has arrived. */
    bool writes_linger;
    char passed_over[200]; /* a better device that failed to open, and why; or empty */
    /* "NAME=value" of a default that the network library reads anew for each endpoint, and that
     * therefore stays in the environment; or NULL. It lasts as long as the process. */
    char *lasting_variable;
    bool locks_memory; /* what it pins counts towards ulimit -l */
};

struct sh_transport {
    int abi;

    /* Opens no connection, and listens nowhere except to try an adapter. May be called again after
     * `close`. It may set variables for its network library to read: the library restores the
     * environment and the signals after opening and closing. It must not have the memory functions
     * patched, unless its adapter needs that. */
    bool (*open)(const struct sh_transport_host *host, struct sh_transport_traits *traits,
                 struct sh_error *error);
    void (*close)(void);

    /* Writes up to SH_MAX_ADDRESS bytes of address. NULL on failure. */
    struct sh_endpoint *(*open_endpoint)(struct sh_port *port, void *address, size_t *address_size,
                                         struct sh_error *error);
    /* Abandons unfinished sends, and frees its routes, regions and remote keys. */
    void (*close_endpoint)(struct sh_endpoint *endpoint);

    /* Does not wait for the peer. NULL after calling `failed`. */
    struct sh_route *(*connect)(struct sh_endpoint *endpoint, struct sh_channel *channel,
                                const void *address, size_t address_size);
    enum sh_start_result (*start)(struct sh_endpoint *endpoint, struct sh_work *work);
    /* Returns whether anything happened. */
    bool (*poll)(struct sh_endpoint *endpoint);
    /* A descriptor that becomes readable when there is reason to poll; SH_ARM_AGAIN if there is
     * already; SH_ARM_NEVER if the endpoint can only be polled. */
    int (*arm)(struct sh_endpoint *endpoint);

    /* With `key`, opens the memory to peers as well. Without, `use` says what it is for, and memory
     * for reads serves writes too. NULL if it cannot be registered: messages then carry the data.
     */
    struct sh_region *(*add_region)(struct sh_endpoint *endpoint, void *base, size_t size,
                                    enum sh_work_kind use, struct sh_packed_key *key);
    void (*remove_region)(struct sh_endpoint *endpoint, struct sh_region *region);
    /* NULL if the route cannot use the key. */
    struct sh_remote_key *(*unpack_key)(struct sh_route *route, const struct sh_packed_key *key);
};

enum { SH_ARM_AGAIN = -1, SH_ARM_NEVER = -2 };

extern __attribute__((visibility("default"))) const struct sh_transport sh_transport_module;

#endif
