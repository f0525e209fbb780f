#include "memheap/handover.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONTACT_NAME "contact"

static const struct sh_job *job;
static struct sh_contact depot;
static uint64_t round_number;
static bool has_reached_depot;

void sh_handover_start(const struct sh_job *started)
{
    job = started;
    round_number = 0;
    has_reached_depot = false;
    if (job->host_size == 1) {
        job->exchange_on_host();
        return;
    }
    bool is_first = job->host_rank == 0;
    if (is_first || job->node_size > 1) {
        struct sh_contact own = sh_depot_start(is_first ? (size_t)job->host_size : 0);
        if (is_first)
            job->publish(CONTACT_NAME, &own, sizeof own);
    }
    job->exchange_on_host();
    size_t size;
    void *contact = job->lookup(job->host_pes[0], CONTACT_NAME, &size);
    memcpy(&depot, contact, sh_min(size, sizeof depot));
    free(contact);
}

void sh_handover_stop(void)
{
    sh_depot_stop();
}

/* Zeroed throughout, since all of its bytes are sent. */
static void prepare(struct sh_request *request, enum sh_request_kind kind,
                    const struct sh_contact *contact)
{
    memset(request, 0, sizeof *request);
    memcpy(request->secret, contact->secret, sizeof request->secret);
    request->kind = kind;
    request->round = round_number;
}

/* Where too many descriptors are in flight, the request goes without its own. To wait would hold up
 * the depot, which alone can receive the others. */
static bool send_request(int connection, struct sh_request *request, int fd)
{
    return sh_socket_send(connection,
                          (struct sh_message){request, sizeof *request, &fd, fd >= 0}) ||
           (errno == ETOOMANYREFS &&
            sh_socket_send(connection, (struct sh_message){request, sizeof *request, NULL, 0}));
}

/* Hangs up the connection, which is -1 if `error` already says why. `fd` may be -1. */
static bool ask(int connection, struct sh_request *request, int fd, struct sh_message *reply,
                struct sh_error *error)
{
    if (connection < 0)
        return false;
    bool answered =
        (send_request(connection, request, fd) || sh_fail(error, "it refused the request: %m")) &&
        (sh_socket_receive(connection, reply) || sh_fail(error, "it did not answer"));
    sh_socket_hang_up(connection);
    return answered;
}

static bool ask_depot(int connection, struct sh_request *request, int fd, struct sh_message *reply,
                      struct sh_error *error)
{
    if (!ask(connection, request, fd, reply, error))
        return sh_fail(error, "cannot ask PE %d, the host's first: %s", job->host_pes[0],
                       error->text);
    has_reached_depot = true;
    return true;
}

bool sh_handover_deposit(const struct sh_backing *backing, struct sh_error *error)
{
    struct sh_request request;
    prepare(&request, SH_REQUEST_DEPOSIT, &depot);
    request.deposit.host_rank = (uint64_t)job->host_rank;
    request.deposit.offer = sh_depot_offer_of(backing);
    struct sh_message reply = {.bytes = &(char){0}, .size = 1};
    return ask_depot(sh_socket_connect(depot.name, error), &request,
                     backing->shm.key.needs_fd ? backing->shm.fd : -1, &reply, error);
}

void sh_handover_pool(struct sh_host_facts *facts)
{
    if (job->host_size == 1)
        return;
    struct sh_request request;
    prepare(&request, SH_REQUEST_POOL, &depot);
    request.pool = *facts;
    struct sh_message reply = {.bytes = facts, .size = sizeof *facts};
    struct sh_error error;
    if (!ask_depot(sh_socket_connect(depot.name, &error), &request, -1, &reply, &error) &&
        has_reached_depot)
        sh_die("shmem_init", "%s", error.text);
}

static bool fail_without_descriptor(struct sh_error *error)
{
    return sh_fail(error, "no descriptor is free; raise ulimit -n");
}

bool sh_handover_borrow(const struct sh_contact *owner, enum sh_segment segment, size_t index,
                        struct sh_offer *offer, int *fd, struct sh_error *error)
{
    struct sh_request request;
    prepare(&request, SH_REQUEST_BORROW, owner);
    request.borrow.segment = segment;
    request.borrow.index = (uint32_t)index;
    *fd = -1;
    struct sh_message reply = {offer, sizeof *offer, fd, 1};
    return ask(sh_socket_connect(owner->name, error), &request, -1, &reply, error) &&
           (reply.fd_count || !offer->key.needs_fd || fail_without_descriptor(error));
}

struct collection {
    enum sh_segment segment;
    size_t index;
    void (*take)(void *context, struct sh_delivery delivery);
    void *context;

    /* The latest message. */
    int first; /* node rank */
    struct sh_offer offers[SH_MOST_FDS_IN_MESSAGE];
    int fds[SH_MOST_FDS_IN_MESSAGE];
};

/* Closes `fd`, unless it is -1. */
static void deliver(const struct collection *collection, struct sh_delivery delivery)
{
    if (delivery.node_rank != job->node_rank)
        collection->take(collection->context, delivery);
    if (delivery.fd >= 0)
        close(delivery.fd);
}

/* Returns how many of the offers it got through before the descriptors ran out. */
static int deliver_complete_offers(const struct collection *collection, int count, size_t fd_count)
{
    size_t used = 0;
    for (int i = 0; i < count; i++) {
        const struct sh_offer *offer = &collection->offers[i];
        struct sh_error error;
        if (offer->state != SH_OFFER_COMPLETE)
            continue;
        if (offer->key.needs_fd && used == fd_count)
            return i;
        int fd = offer->key.needs_fd ? collection->fds[used++] : -1;
        deliver(collection, (struct sh_delivery){collection->first + i, offer, fd, &error});
    }
    return count;
}

static void deliver_other_offers(const struct collection *collection, int count)
{
    for (int i = 0; i < count; i++) {
        const struct sh_offer *listed = &collection->offers[i];
        struct sh_offer offer;
        struct sh_error error;
        struct sh_delivery delivery = {collection->first + i, NULL, -1, &error};
        if (listed->state == SH_OFFER_COMPLETE || delivery.node_rank == job->node_rank)
            continue;
        if (listed->state == SH_OFFER_MISSING)
            sh_fail(&error, "it could not reach PE %d, the host's first", job->host_pes[0]);
        else if (sh_handover_borrow(&listed->owner, collection->segment, collection->index, &offer,
                                    &delivery.fd, &error))
            delivery.offer = &offer;
        deliver(collection, delivery);
    }
}

/* Asks for as many offers as one message and this process's descriptors can hold. */
static bool collect_some(struct collection *collection, struct sh_error *error)
{
    int connection = sh_socket_connect(depot.name, error);
    size_t room = sh_min(sh_max(sh_descriptors_to_spare(connection), 1), SH_MOST_FDS_IN_MESSAGE);
    size_t count = sh_min((size_t)(job->node_size - collection->first), room);
    struct sh_request request;
    prepare(&request, SH_REQUEST_COLLECT, &depot);
    request.collect.host_rank = (uint32_t)(job->host_rank - job->node_rank + collection->first);
    request.collect.count = (uint32_t)count;
    struct sh_message reply = {collection->offers, count * sizeof *collection->offers,
                               collection->fds, count};
    if (!ask_depot(connection, &request, -1, &reply, error))
        return false;
    /* In this order, because borrowing needs free descriptors. */
    int delivered = deliver_complete_offers(collection, (int)count, reply.fd_count);
    deliver_other_offers(collection, delivered);
    collection->first += delivered;
    return delivered || fail_without_descriptor(error);
}

void sh_handover_collect(enum sh_segment segment, size_t index,
                         void (*take)(void *context, struct sh_delivery delivery), void *context)
{
    struct collection *collection = sh_alloc(1, sizeof *collection);
    collection->segment = segment;
    collection->index = index;
    collection->take = take;
    collection->context = context;
    sh_descriptors_make_room(sh_min((size_t)job->node_size, SH_MOST_FDS_IN_MESSAGE));
    struct sh_error error;
    while (collection->first < job->node_size && collect_some(collection, &error))
        continue;
    for (int rank = collection->first; rank < job->node_size; rank++) {
        struct sh_error copy = error;
        deliver(collection, (struct sh_delivery){rank, NULL, -1, &copy});
    }
    free(collection);
}

void sh_handover_begin_round(void)
{
    round_number++;
}

void sh_handover_end_round(void)
{
    sh_depot_clear(round_number);
}
