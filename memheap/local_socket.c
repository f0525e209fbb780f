#include "memheap/local_socket.h"

#include "base/range.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define UNINTERRUPTED(call) TEMP_FAILURE_RETRY(call)

enum { IN_FLIGHT_PAUSE_US = 1000, IN_FLIGHT_PAUSES = 5000 };

union descriptor_space {
    char bytes[CMSG_SPACE(SH_MOST_FDS_IN_MESSAGE * sizeof(int))];
    struct cmsghdr header;
};

/* Held to open a descriptor, so that no other takes the place that a spare just left. */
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

static socklen_t address_of(struct sh_socket_name name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
                          "symheap-%016" PRIx64 "%016" PRIx64, name.words[0], name.words[1]);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

/* In a user namespace that maps no ids, all users look alike. */
static bool is_same_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

bool sh_listener_open(struct sh_listener *listener, struct sh_socket_name name)
{
    struct sockaddr_un address;
    int fd = open_socket();
    if (fd < 0)
        return false;
    if (bind(fd, (struct sockaddr *)&address, address_of(name, &address)) != 0 ||
        listen(fd, SOMAXCONN) != 0) {
        close(fd);
        return false;
    }
    *listener = (struct sh_listener){.fd = fd, .spare = open_socket()};
    return true;
}

/* The connection stays open, as the next spare. */
static void accept_in_place_of_spare(struct sh_listener *listener)
{
    pthread_mutex_lock(&opening);
    if (listener->spare >= 0)
        close(listener->spare);
    listener->spare = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
    pthread_mutex_unlock(&opening);
    if (listener->spare < 0 && (errno == EMFILE || errno == ENFILE))
        sh_die(NULL, "cannot answer a neighbour: %m; raise ulimit -n");
}

int sh_listener_accept(struct sh_listener *listener)
{
    do {
        shutdown(listener->spare, SHUT_RDWR);
        if (!await_input(listener->fd))
            return -1;
        accept_in_place_of_spare(listener);
    } while (!is_same_user(listener->spare));
    return listener->spare;
}

void sh_listener_interrupt(const struct sh_listener *listener)
{
    shutdown(listener->fd, SHUT_RDWR);
}

void sh_listener_close(struct sh_listener *listener)
{
    if (listener->spare >= 0)
        close(listener->spare);
    close(listener->fd);
}

static bool reach(int connection, struct sh_socket_name name, struct sh_error *error)
{
    struct sockaddr_un address;
    socklen_t length = address_of(name, &address);
    if (UNINTERRUPTED(connect(connection, (struct sockaddr *)&address, length)) != 0)
        return sh_fail(error, "its socket is out of reach (%m); it has gone, or is in another "
                              "network namespace");
    return is_same_user(connection) || sh_fail(error, "it runs as another user");
}

int sh_socket_connect(struct sh_socket_name name, struct sh_error *error)
{
    int connection = open_socket();
    if (connection < 0) {
        sh_fail(error, "no local socket: %m%s", errno == EMFILE ? "; raise ulimit -n" : "");
    } else if (!reach(connection, name, error)) {
        sh_socket_hang_up(connection);
        return -1;
    }
    return connection;
}

void sh_socket_hang_up(int connection)
{
    shutdown(connection, SHUT_RDWR);
    close(connection);
}

bool sh_socket_send(int connection, struct sh_message message)
{
    struct iovec part = {message.bytes, message.size};
    struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    union descriptor_space space = {0};
    size_t fd_bytes = message.fd_count * sizeof(int);
    if (fd_bytes) {
        space.header.cmsg_len = CMSG_LEN(fd_bytes);
        space.header.cmsg_level = SOL_SOCKET;
        space.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&space.header), message.fds, fd_bytes);
        header.msg_control = &space;
        header.msg_controllen = CMSG_SPACE(fd_bytes);
    }
    return UNINTERRUPTED(sendmsg(connection, &header, MSG_NOSIGNAL)) >= 0;
}

/* Nothing tells a sender when others' messages have been received. */
bool sh_socket_send_patiently(int connection, struct sh_message message)
{
    for (int pauses = 0; !sh_socket_send(connection, message); pauses++) {
        if (errno != ETOOMANYREFS || pauses == IN_FLIGHT_PAUSES)
            return false;
        usleep(IN_FLIGHT_PAUSE_US);
    }
    return true;
}

bool sh_socket_receive(int connection, struct sh_message *message)
{
    union descriptor_space space = {0};
    struct iovec part = {message->bytes, message->size};
    struct msghdr header = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &space,
                            .msg_controllen = CMSG_LEN(message->fd_count * sizeof(int))};
    await_input(connection); /* outside the lock, since the other side may be waiting for this */
    pthread_mutex_lock(&opening);
    ssize_t received = recvmsg(connection, &header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    pthread_mutex_unlock(&opening);

    bool has_fds = received > 0 && CMSG_FIRSTHDR(&header) && space.header.cmsg_type == SCM_RIGHTS;
    message->fd_count = has_fds ? (space.header.cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    if (message->fd_count)
        memcpy(message->fds, CMSG_DATA(&space.header), message->fd_count * sizeof(int));
    if (received == (ssize_t)message->size)
        return true;
    while (message->fd_count)
        close(message->fds[--message->fd_count]);
    return false;
}

void sh_socket_await(int connection)
{
    await_input(connection);
}

static int descriptor_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (int)sh_min(limit.rlim_cur, INT_MAX) : 0;
}

void sh_descriptors_make_room(size_t count)
{
    int lowest = open_socket();
    if (lowest < 0)
        return;
    size_t wanted = (size_t)lowest + sh_min(count, sh_descriptors_to_spare(lowest));
    pthread_mutex_lock(&opening);
    int highest = fcntl(lowest, F_DUPFD_CLOEXEC, (int)wanted);
    if (highest >= 0)
        close(highest);
    pthread_mutex_unlock(&opening);
    close(lowest);
}

size_t sh_descriptors_to_spare(int fd)
{
    int limit = descriptor_limit();
    return fd >= 0 && fd < limit ? (size_t)(limit - fd) / 2 : 0;
}

/* A low number may be a gap in a table that is otherwise full, so this looks further up too. */
bool sh_descriptors_are_plentiful(int fd)
{
    int limit = descriptor_limit();
    return fd < limit / 2 && fcntl(limit - limit / 4, F_GETFD) < 0;
}
