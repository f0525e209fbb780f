#include "memheap/depot.h"

#include "base/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

struct shelf {
    struct sh_offer offer;
    uint64_t round;
    int fd; /* if the offer has one */
};

static struct {
    bool is_running;
    struct sh_listener listener;
    pthread_t thread;
    struct sh_contact contact;
    struct sh_host_facts facts;
    struct shelf *shelves; /* by host rank */
    size_t shelf_count;
} depot;

static pthread_mutex_t shelves_lock = PTHREAD_MUTEX_INITIALIZER;

static bool has_fd(const struct sh_offer *offer)
{
    return offer->state == SH_OFFER_COMPLETE && offer->key.needs_fd;
}

static void empty(struct shelf *shelf)
{
    if (has_fd(&shelf->offer))
        close(shelf->fd);
    *shelf = (struct shelf){0};
}

struct sh_offer sh_depot_offer_of(const struct sh_backing *backing)
{
    return (struct sh_offer){backing->shm.key, backing->lead, backing->extent.size, depot.contact,
                             SH_OFFER_COMPLETE};
}

static void lend(int connection, const struct sh_backing *backing)
{
    struct sh_offer offer = sh_depot_offer_of(backing);
    int fd = backing->shm.fd;
    sh_socket_send_patiently(connection,
                             (struct sh_message){&offer, sizeof offer, &fd, has_fd(&offer)});
}

/* `fd` is -1 if none arrived, and becomes -1 if the depot keeps it. */
static void store(int connection, const struct sh_request *request, int *fd)
{
    struct shelf shelf = {request->deposit.offer, request->round, *fd};
    if (has_fd(&shelf.offer) && (*fd < 0 || !sh_descriptors_are_plentiful(*fd)))
        shelf.offer.state = SH_OFFER_AT_OWNER;
    if (has_fd(&shelf.offer))
        *fd = -1;
    pthread_mutex_lock(&shelves_lock);
    empty(&depot.shelves[request->deposit.host_rank]);
    depot.shelves[request->deposit.host_rank] = shelf;
    pthread_mutex_unlock(&shelves_lock);
    sh_socket_send(connection, (struct sh_message){.bytes = &(char){0}, .size = 1});
}

static void hand_out(int connection, const struct sh_request *request)
{
    size_t count = request->collect.count;
    struct sh_offer *offers = sh_alloc(count, sizeof *offers);
    int fds[SH_MOST_FDS_IN_MESSAGE];
    struct sh_message message = {offers, count * sizeof *offers, fds, 0};
    pthread_mutex_lock(&shelves_lock);
    for (size_t i = 0; i < count; i++) {
        const struct shelf *shelf = &depot.shelves[request->collect.host_rank + i];
        if (shelf->round == request->round)
            offers[i] = shelf->offer;
        if (has_fd(&offers[i]))
            fds[message.fd_count++] = shelf->fd;
    }
    bool sent = sh_socket_send_patiently(connection, message);
    pthread_mutex_unlock(&shelves_lock);
    free(offers);
    if (sent) /* so that no two such messages are in flight */
        sh_socket_await(connection);
}

static void pool(int connection, const struct sh_host_facts *facts)
{
    CPU_OR(&depot.facts.cpus, &depot.facts.cpus, &facts->cpus);
    depot.facts.lacks_control |= facts->lacks_control;
    sh_socket_send(connection,
                   (struct sh_message){.bytes = &depot.facts, .size = sizeof depot.facts});
}

static void answer(int connection, const struct sh_request *request, int *fd)
{
    if (request->kind == SH_REQUEST_BORROW && request->borrow.segment < SH_SEGMENT_COUNT)
        sh_backing_lend(request->borrow.segment, request->borrow.index, lend, connection);
    if (request->kind == SH_REQUEST_DEPOSIT && request->deposit.host_rank < depot.shelf_count)
        store(connection, request, fd);
    if (request->kind == SH_REQUEST_COLLECT && request->collect.count <= SH_MOST_FDS_IN_MESSAGE &&
        (size_t)request->collect.host_rank + request->collect.count <= depot.shelf_count)
        hand_out(connection, request);
    if (request->kind == SH_REQUEST_POOL)
        pool(connection, &request->pool);
}

static void *serve(void *unused)
{
    for (int connection; (connection = sh_listener_accept(&depot.listener)) >= 0;) {
        struct sh_request request;
        int fd = -1;
        struct sh_message message = {&request, sizeof request, &fd, 1};
        if (!sh_socket_receive(connection, &message))
            continue;
        if (memcmp(request.secret, depot.contact.secret, sizeof request.secret) == 0)
            answer(connection, &request, &fd);
        if (fd >= 0)
            close(fd);
    }
    return unused;
}

struct sh_contact sh_depot_start(size_t pes)
{
    if (TEMP_FAILURE_RETRY(getrandom(&depot.contact, sizeof depot.contact, 0)) !=
            sizeof depot.contact ||
        !sh_listener_open(&depot.listener, depot.contact.name)) {
        sh_debug("this PE cannot answer its neighbours: no local socket: %m");
        depot.contact = (struct sh_contact){0};
        return depot.contact;
    }
    depot.facts = (struct sh_host_facts){0};
    depot.shelves = sh_alloc(pes, sizeof *depot.shelves);
    depot.shelf_count = pes;
    depot.thread = sh_thread_start("symheap-keys", serve, NULL);
    depot.is_running = true;
    return depot.contact;
}

void sh_depot_stop(void)
{
    if (!depot.is_running)
        return;
    sh_listener_interrupt(&depot.listener);
    pthread_join(depot.thread, NULL);
    sh_listener_close(&depot.listener);
    sh_depot_clear(UINT64_MAX);
    free(depot.shelves);
    depot.shelf_count = 0;
    depot.is_running = false;
}

void sh_depot_clear(uint64_t round)
{
    pthread_mutex_lock(&shelves_lock);
    for (size_t i = 0; i < depot.shelf_count; i++) {
        if (depot.shelves[i].round <= round)
            empty(&depot.shelves[i]);
    }
    pthread_mutex_unlock(&shelves_lock);
}
