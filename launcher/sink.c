#include "launcher/sink.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

enum { STALL_SECONDS = 3 };

static atomic_bool stalls_are_limited;

int sink_write(int fd, const char *bytes, size_t size)
{
    while (size > 0) {
        /* In small pieces, a slow reader's progress shows. */
        bool is_timed = atomic_load(&stalls_are_limited);
        ssize_t written = write(fd, bytes, is_timed && size > PIPE_BUF ? PIPE_BUF : size);
        if (written >= 0) {
            if (is_timed)
                alarm(STALL_SECONDS);
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

bool sink_limit_stalls(void)
{
    if (atomic_exchange(&stalls_are_limited, true))
        return false;
    alarm(STALL_SECONDS);
    return true;
}
