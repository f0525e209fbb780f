/* Messages with descriptors, between processes of one user on one host. */
#ifndef SH_MEMHEAP_LOCAL_SOCKET_H
#define SH_MEMHEAP_LOCAL_SOCKET_H

#include "base/diag.h"

#include <stdint.h>

/* Linux's limit. */
#define SH_MOST_FDS_IN_MESSAGE 253

/* In the abstract namespace, so that nothing is left behind. Anyone can list it. */
struct sh_socket_name {
    uint64_t words[2];
};

struct sh_listener {
    int fd;
    int spare; /* gives its place to a connection, so that a PE out of descriptors still answers */
};

struct sh_message {
    void *bytes;
    size_t size;
    int *fds;
    size_t fd_count;
};

/* False, with errno, on failure. */
bool sh_listener_open(struct sh_listener *listener, struct sh_socket_name name);
/* Waits for a connection, and ends the one before. -1 once the listener is interrupted. */
int sh_listener_accept(struct sh_listener *listener);
/* For another thread. */
void sh_listener_interrupt(const struct sh_listener *listener);
void sh_listener_close(struct sh_listener *listener);

/* A connection for the caller to hang up, or -1. */
int sh_socket_connect(struct sh_socket_name name, struct sh_error *error);
/* Ends it also if a forked child has a copy. */
void sh_socket_hang_up(int connection);

/* False, with errno, on failure. The descriptors in all of a user's messages count against ulimit
 * -n until they are received; beyond that, errno is ETOOMANYREFS. */
bool sh_socket_send(int connection, struct sh_message message);
/* Waits that out, for a few seconds. The messages in flight must not be waiting for the caller. */
bool sh_socket_send_patiently(int connection, struct sh_message message);

/* Waits for a message of exactly message->size bytes. fd_count is the room in `fds`, and becomes
 * how many arrived: if this process runs out of descriptors, only the first of those sent. */
bool sh_socket_receive(int connection, struct sh_message *message);

/* Waits until the other side has hung up, or sent more. */
void sh_socket_await(int connection);

/* Has the kernel enlarge this process's table for that many more. With threads, that takes
 * milliseconds, which must not fall into a message that other PEs are queueing behind. */
void sh_descriptors_make_room(size_t count);

/* Both are estimates from the number of a newly opened descriptor, since counting takes long. */

/* How many more to take for a moment: half of those above it. */
size_t sh_descriptors_to_spare(int fd);
/* Whether it can be kept for a while and leave the program plenty. */
bool sh_descriptors_are_plentiful(int fd);

#endif
