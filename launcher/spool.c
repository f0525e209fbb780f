#include "launcher/spool.h"

#include "launcher/support.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct piece {
    struct piece *next;
    size_t size;
    char bytes[];
};

struct spool {
    int pipe_fd, stop_fd;
    int ready_fd; /* counts the pieces */
    pthread_t thread;
    pthread_mutex_t lock;
    struct piece *oldest, **end;
};

static atomic_ulong progress;

static void add_piece(struct spool *spool, const char *bytes, size_t size)
{
    struct piece *piece = sh_alloc(1, sizeof *piece + size);
    piece->size = size;
    memcpy(piece->bytes, bytes, size);
    pthread_mutex_lock(&spool->lock);
    *spool->end = piece;
    spool->end = &piece->next;
    pthread_mutex_unlock(&spool->lock);
    eventfd_write(spool->ready_fd, 1);
    atomic_fetch_add(&progress, 1);
}

static void *empty_pipe(void *argument)
{
    struct spool *spool = argument;
    struct pollfd watched[] = {{.fd = spool->pipe_fd, .events = POLLIN},
                               {.fd = spool->stop_fd, .events = POLLIN}};
    char bytes[SPOOL_PIECE_SIZE];
    for (ssize_t got = -1; got != 0 && !watched[1].revents;) {
        poll(watched, sizeof watched / sizeof *watched, -1);
        while ((got = read(spool->pipe_fd, bytes, sizeof bytes)) > 0)
            add_piece(spool, bytes, (size_t)got);
    }
    return NULL;
}

struct spool *spool_start(int pipe_fd, int *ready_fd)
{
    struct spool *spool = sh_alloc(1, sizeof *spool);
    *spool = (struct spool){.pipe_fd = pipe_fd,
                            .stop_fd = eventfd(0, EFD_CLOEXEC),
                            .ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .end = &spool->oldest};
    if (spool->stop_fd < 0 || spool->ready_fd < 0)
        quit(EXIT_FAILURE, "cannot make an event descriptor: %m");
    errno = pthread_create(&spool->thread, NULL, empty_pipe, spool);
    if (errno)
        quit(EXIT_FAILURE, "cannot start a thread: %m; see ulimit -u");
    *ready_fd = spool->ready_fd;
    return spool;
}

ssize_t spool_take(struct spool *spool, char bytes[SPOOL_PIECE_SIZE])
{
    eventfd_t one;
    if (eventfd_read(spool->ready_fd, &one) != 0)
        return -1;
    pthread_mutex_lock(&spool->lock);
    struct piece *piece = spool->oldest;
    spool->oldest = piece->next;
    if (!spool->oldest)
        spool->end = &spool->oldest;
    pthread_mutex_unlock(&spool->lock);
    size_t size = piece->size;
    memcpy(bytes, piece->bytes, size);
    free(piece);
    return (ssize_t)size;
}

void spool_stop(struct spool *spool)
{
    eventfd_write(spool->stop_fd, 1);
    pthread_join(spool->thread, NULL);
}

unsigned long spool_progress(void)
{
    return atomic_load(&progress);
}
