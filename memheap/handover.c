#include "memheap/handover.h"

#include "base/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define UNINTERRUPTED(call) TEMP_FAILURE_RETRY(call)

struct request {
    uint64_t secret[2];
    uint32_t segment, index;
};

union descriptor_space {
    char bytes[CMSG_SPACE(sizeof(int))];
    struct cmsghdr header;
};

static struct {
    int listener;
    int spare; /* gives its place to a request, so that a PE out of descriptors still answers */
    pthread_t thread;
    struct sh_contact contact;
} server = {.listener = -1};

/* Held to open a descriptor, so that a fetch cannot take the place that the spare just left. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static int open_socket(void)
{
    pthread_mutex_lock(&opening);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    pthread_mutex_unlock(&opening);
    return fd;
}

static bool await_input(int fd)
{
    struct pollfd wanted = {.fd = fd, .events = POLLIN};
    return UNINTERRUPTED(poll(&wanted, 1, -1)) == 1 && wanted.revents == POLLIN;
}

/* In the abstract namespace, so that nothing is left behind. */
static socklen_t address_of(const struct sh_contact *contact, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
                          "symheap-%016" PRIx64 "%016" PRIx64, contact->name[0], contact->name[1]);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

/* In a user namespace that maps no ids, all users look alike; there the secret decides. */
static bool is_same_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

static void send_offer(int connection, const struct sh_backing *backing)
{
    struct sh_offer offer = {backing->shm.key, backing->lead, backing->extent.size};
    struct iovec part = {&offer, sizeof offer};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    union descriptor_space space = {0};
    if (offer.key.needs_fd) {
        space.header.cmsg_len = CMSG_LEN(sizeof(int));
        space.header.cmsg_level = SOL_SOCKET;
        space.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&space.header), &backing->shm.fd, sizeof(int));
        message.msg_control = &space;
        message.msg_controllen = sizeof space;
    }
    UNINTERRUPTED(sendmsg(connection, &message, MSG_NOSIGNAL));
}

static void answer(int connection)
{
    struct request request;
    if (is_same_user(connection) &&
        UNINTERRUPTED(recv(connection, &request, sizeof request, 0)) == sizeof request &&
        memcmp(request.secret, server.contact.secret, sizeof request.secret) == 0 &&
        request.segment < SH_SEGMENT_COUNT)
        sh_backing_lend(request.segment, request.index, send_offer, connection);
}

/* The connection stays open, as the next spare. */
static int accept_in_place_of_spare(void)
{
    pthread_mutex_lock(&opening);
    if (server.spare >= 0)
        close(server.spare);
    server.spare = accept4(server.listener, NULL, NULL, SOCK_CLOEXEC);
    pthread_mutex_unlock(&opening);
    if (server.spare < 0 && (errno == EMFILE || errno == ENFILE))
        sh_die(NULL, "cannot answer a neighbour: %m; raise ulimit -n");
    return server.spare;
}

static void *serve(void *unused)
{
    (void)unused;
    while (await_input(server.listener)) {
        int connection = accept_in_place_of_spare();
        if (connection >= 0) {
            answer(connection);
            shutdown(connection, SHUT_RDWR);
        }
    }
    return NULL;
}

struct sh_contact sh_handover_start(void)
{
    struct sockaddr_un address;
    int listener = open_socket();
    if (listener < 0 ||
        UNINTERRUPTED(getrandom(&server.contact, sizeof server.contact, 0)) !=
            sizeof server.contact ||
        bind(listener, (struct sockaddr *)&address, address_of(&server.contact, &address)) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        sh_debug("no neighbour can map this PE's memory: no local socket: %m");
        if (listener >= 0)
            close(listener);
        return (struct sh_contact){0};
    }
    server.listener = listener;
    server.spare = open_socket();
    server.thread = sh_thread_start("symheap-keys", serve, NULL);
    return server.contact;
}

void sh_handover_stop(void)
{
    if (server.listener < 0)
        return;
    shutdown(server.listener, SHUT_RDWR);
    pthread_join(server.thread, NULL);
    if (server.spare >= 0)
        close(server.spare);
    close(server.listener);
    server.listener = -1;
}

static bool receive_offer(int connection, struct sh_offer *offer, int *fd, struct sh_error *error)
{
    union descriptor_space space = {0};
    struct iovec part = {offer, sizeof *offer};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &space, .msg_controllen = sizeof space};
    await_input(connection); /* outside the lock, since the owner may be waiting for this PE */
    pthread_mutex_lock(&opening);
    ssize_t received = recvmsg(connection, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    pthread_mutex_unlock(&opening);
    if (received != sizeof *offer)
        return sh_fail(error, "it did not answer");
    if (!offer->key.size)
        return sh_fail(error, "it keeps them private");
    if (!offer->key.needs_fd)
        return true;
    if (!CMSG_FIRSTHDR(&message) || space.header.cmsg_type != SCM_RIGHTS)
        return sh_fail(error, "no descriptor is free; raise ulimit -n");
    memcpy(fd, CMSG_DATA(&space.header), sizeof *fd);
    return true;
}

static bool ask(int connection, const struct sh_contact *owner, struct request request,
                struct sh_error *error)
{
    struct sockaddr_un address;
    socklen_t length = address_of(owner, &address);
    if (UNINTERRUPTED(connect(connection, (struct sockaddr *)&address, length)) != 0)
        return sh_fail(error, "its socket is out of reach (%m), as from another network namespace");
    if (!is_same_user(connection))
        return sh_fail(error, "it runs as another user");
    memcpy(request.secret, owner->secret, sizeof request.secret);
    if (UNINTERRUPTED(send(connection, &request, sizeof request, MSG_NOSIGNAL)) != sizeof request)
        return sh_fail(error, "it refused the request: %m");
    return true;
}

bool sh_handover_fetch(const struct sh_contact *owner, enum sh_segment segment, size_t index,
                       struct sh_offer *offer, int *fd, struct sh_error *error)
{
    *fd = -1;
    int connection = open_socket();
    if (connection < 0)
        return sh_fail(error, "no local socket: %m");
    struct request request = {.segment = segment, .index = (uint32_t)index};
    bool fetched =
        ask(connection, owner, request, error) && receive_offer(connection, offer, fd, error);
    close(connection);
    return fetched;
}
