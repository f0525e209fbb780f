/* A port is one endpoint of the transport, with the lock that guards it and all its channels.
 * Port 0 receives every request to this PE, and carries those of the shared contexts. The others
 * carry the requests of private contexts, and the replies. Ports last until sh_net_stop. */
#ifndef SH_TRANSPORTS_ENGINE_PORT_H
#define SH_TRANSPORTS_ENGINE_PORT_H

#include "memheap/extents.h"
#include "transports/engine/batch.h"
#include "transports/engine/piece.h"
#include "transports/engine/spinner.h"
#include "transports/engine/stream.h"

#include <pthread.h>
#include <sys/queue.h>

enum {
    SH_LARGE_TRANSFERS = 32,
    SH_LONE_TRANSFERS = 8,
    SH_LONE_BYTES = 16 << 10,
    SH_SIZE_CLASSES = 8
};

/* An RDMA transfer under way. */
struct sh_transfer {
    struct sh_work work;
    const struct sh_net_context *context; /* NULL while the slot is free */
    uint64_t serial;
    struct sh_piece touched; /* at the target */
    bool writes, owns_region;
    bool is_lone, is_held; /* see lone.c */
    void *copy_to;         /* the program's buffer, if a read goes to staging memory */
};

/* Registered memory, for transfers too small to be worth registering their own. */
struct sh_staging {
    _Alignas(max_align_t) char lone[SH_LONE_TRANSFERS][SH_LONE_BYTES];
    uint64_t read_back;
    struct sh_region *region; /* NULL if it could not be registered */
};

/* The lone operations since the program last waited or paused. */
struct sh_burst {
    unsigned operations;
    bool has_asked; /* for a key */
};

struct sh_traffic {
    uint64_t operations, requests, replies, acknowledgements, transfers;
};

/* How records get to a PE. */
struct sh_path {
    struct sh_channel *channel; /* to its gateway or to itself; NULL until first used */
    uint64_t target;            /* from sh_record_target, so 0 if to itself */
};

TAILQ_HEAD(sh_channel_queue, sh_channel);

struct sh_buffer;
struct sh_neighbour;
struct sh_pending_connect;

struct sh_port {
    pthread_mutex_t lock;
    atomic_uint contenders; /* pollers stand back for these */
    unsigned index;
    unsigned contexts;
    struct sh_endpoint *endpoint;

    /* Both are by PE, and written for contacted ones only. */
    struct sh_path *paths;
    struct sh_channel **by_pe;
    unsigned shortcuts;
    unsigned operations_under_way; /* they may have dropped the lock */

    struct sh_channel *channels; /* all of them */
    size_t channel_count;
    struct sh_channel *pending;      /* those that may owe an answer */
    enum sh_flush_priority priority; /* no channel's is higher */
    uint64_t credits_used;           /* by unacknowledged requests */
    uint64_t credits_sent;           /* by those of them that have left */
    size_t awaited_capacity;         /* of all channels */

    /* The channels with an open batch of requests, the oldest first in each queue. */
    struct {
        struct sh_channel_queue by_age, by_size[SH_SIZE_CLASSES];
        size_t count, bytes;
        uint64_t aged_ns; /* when the timer last sent some of a stream's */
    } held;
    struct sh_stream stream;

    struct sh_targets targets;
    struct sh_neighbour *neighbours;

    struct sh_pending_connect *pending_connects; /* of this poll, to be connected when it returns */

    LIST_HEAD(, sh_buffer) buffers;
    size_t buffer_bytes;
    struct sh_work *spare_buffers[SH_SIZE_CLASSES];
    struct sh_work *backlog, **backlog_end; /* work that the transport was too busy to start */
    uint64_t backlog_pass;
    unsigned unfinished;
    bool progressed; /* something arrived or finished during this poll */

    struct sh_channel *deferred; /* those with a batch to execute when this poll returns */

    struct sh_transfer transfers[SH_LARGE_TRANSFERS + SH_LONE_TRANSFERS];
    uint64_t transfer_serial;
    struct sh_staging *staging;
    struct {
        unsigned under_way, held; /* the first includes the second */
        bool expects_company;
        struct sh_burst burst;
    } lone;

    void *registrations; /* a table of pieces */
    size_t registered_bytes;
    size_t sparse_bytes; /* committed only because lone operations asked for keys */

    /* See nudges.h. A thread that goes to sleep uses the two flags without the lock. */
    struct sh_channel *written, *nudgers;
    atomic_bool has_nudgers, has_sleeper;

    /* Shared with the progress thread, which reads the times without the lock. */
    _Atomic uint64_t active_ns; /* when the program last used the port; 0 if it sleeps */
    _Atomic uint64_t flushed_ns;
    uint64_t polled_ns; /* by the program, or when it took the port back from the thread */
    bool armed;         /* the thread sleeps on the descriptor, and not for a backoff only */
    /* What the thread has seen of the descriptor. Only the thread uses it. */
    enum { SH_DESCRIPTOR_TRUSTED, SH_DESCRIPTOR_SLEPT_THROUGH, SH_DESCRIPTOR_SILENT } descriptor;
    struct sh_spinner spinner;
    atomic_bool has_spinner; /* its phase is SH_SPINNER_SERVED */

    struct {
        bool happened;
        bool lacked_memory;
        int pe; /* -1 if unknown */
        uint64_t age_ns;
        char reason[160];
    } failure;

    /* Since the last check: calls that were refused memory and achieved nothing, and work done. */
    struct {
        uint64_t refusals, finished;
        uint64_t age_ns;
    } shortage;

    uint64_t discarded; /* takes the replies that nobody wants */
    struct sh_traffic traffic;
    size_t address_size;
    unsigned char address[SH_MAX_ADDRESS];
};

void sh_port_lock_slowly(struct sh_port *port);

SH_INLINE void sh_port_lock(struct sh_port *port)
{
    if (SH_UNLIKELY(pthread_mutex_trylock(&port->lock)))
        sh_port_lock_slowly(port);
}

SH_INLINE void sh_port_unlock(struct sh_port *port)
{
    pthread_mutex_unlock(&port->lock);
}

#endif
