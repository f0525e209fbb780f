#include "launcher/output.h"

#include "launcher/support.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 << 10,
    LONGEST_LINE = 16 << 20, /* beyond this, a line is passed on in parts */
    PROMPT_DELAY_MS = 200,   /* a terminal is shown an unfinished line after this much silence */
    STALL_SECONDS = 3,
};

struct stream;

/* Standard output or standard error; one for both if they are the same file. */
struct sink {
    int fd;
    bool is_terminal;
    int error;
    const struct stream *mid_line; /* whose unfinished line was written last */
};

struct stream {
    int fd;
    struct sink *sink;
    char *held; /* the start of a line */
    size_t held_size;
};

static struct sink sinks[2];
static struct sink *error_sink;
static struct stream *streams;
static size_t stream_count;
static int finish_fd;
static pthread_t copier;
static _Atomic pid_t copier_id;
static atomic_bool stalls_are_limited;

void output_prepare(int npes)
{
    struct stat out, err;
    bool same = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    sinks[0] = (struct sink){.fd = STDOUT_FILENO, .is_terminal = isatty(STDOUT_FILENO)};
    sinks[1] = (struct sink){.fd = STDERR_FILENO, .is_terminal = isatty(STDERR_FILENO)};
    error_sink = &sinks[same ? 0 : 1];
    streams = sh_alloc(2 * (size_t)npes, sizeof *streams);
    finish_fd = eventfd(0, EFD_CLOEXEC);
    if (finish_fd < 0)
        quit(EXIT_FAILURE, "cannot make an event descriptor: %m");
}

/* A program that a user watches should see a terminal, as it would without oshrun. */
static bool open_terminal(int ends[2])
{
    struct termios modes;
    struct winsize size = {0};
    if (tcgetattr(STDOUT_FILENO, &modes) != 0)
        return false;
    modes.c_oflag &= ~(tcflag_t)OPOST;
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    if (openpty(&ends[0], &ends[1], NULL, &modes, &size) != 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

int output_open(int target)
{
    int ends[2];
    bool is_stdout = target == STDOUT_FILENO;
    if (!(is_stdout && open_terminal(ends)) && pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    streams[stream_count++] =
        (struct stream){.fd = ends[0], .sink = is_stdout ? sinks : error_sink};
    return ends[1];
}

static void write_all(struct sink *sink, const char *bytes, size_t size)
{
    while (size > 0 && !sink->error) {
        /* In small pieces, a slow reader's progress shows. */
        bool is_timed = atomic_load(&stalls_are_limited);
        ssize_t written = write(sink->fd, bytes, is_timed && size > PIPE_BUF ? PIPE_BUF : size);
        if (written >= 0) {
            if (is_timed)
                alarm(STALL_SECONDS);
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            sink->error = errno;
        }
    }
}

static void end_line(struct sink *sink)
{
    if (sink->mid_line)
        write_all(sink, "\n", 1);
    sink->mid_line = NULL;
}

/* Writes the first `size` bytes that the stream holds. */
static void pass_on(struct stream *stream, size_t size)
{
    if (size == 0)
        return;
    struct sink *sink = stream->sink;
    if (sink->mid_line != stream)
        end_line(sink);
    write_all(sink, stream->held, size);
    sink->mid_line = stream->held[size - 1] == '\n' ? NULL : stream;
    stream->held_size -= size;
    memmove(stream->held, stream->held + size, stream->held_size);
}

static void close_stream(struct stream *stream)
{
    pass_on(stream, stream->held_size);
    close(stream->fd);
    free(stream->held);
    *stream = (struct stream){.fd = -1, .sink = stream->sink};
}

/* Returns whether there may be more to read at once. */
static bool copy_some(struct stream *stream)
{
    static char bytes[READ_SIZE];
    ssize_t got = read(stream->fd, bytes, sizeof bytes);
    if (got < 0 && errno == EAGAIN)
        return false;
    if (got <= 0 || stream->sink->error == EPIPE) {
        close_stream(stream);
        return false;
    }
    size_t size = (size_t)got;
    stream->held = resize(stream->held, stream->held_size + size, 1);
    memcpy(stream->held + stream->held_size, bytes, size);
    stream->held_size += size;
    const char *last_newline = memrchr(bytes, '\n', size);
    if (last_newline)
        pass_on(stream, stream->held_size - (size_t)(bytes + size - (last_newline + 1)));
    else if (stream->held_size >= LONGEST_LINE)
        pass_on(stream, stream->held_size);
    return true;
}

static bool holds_prompt(const struct stream *stream)
{
    return stream->held_size > 0 && stream->sink->is_terminal;
}

/* Returns false once told to finish. */
static bool copy_ready_streams(struct pollfd *watched)
{
    int timeout = -1;
    for (size_t i = 0; i < stream_count; i++) {
        watched[i] = (struct pollfd){.fd = streams[i].fd, .events = POLLIN};
        if (holds_prompt(&streams[i]))
            timeout = PROMPT_DELAY_MS;
    }
    watched[stream_count] = (struct pollfd){.fd = finish_fd, .events = POLLIN};
    bool silence = poll(watched, stream_count + 1, timeout) == 0;
    for (size_t i = 0; i < stream_count; i++) {
        if (watched[i].revents)
            copy_some(&streams[i]);
        else if (silence && holds_prompt(&streams[i]))
            pass_on(&streams[i], streams[i].held_size);
    }
    return !watched[stream_count].revents;
}

static void *copy_output(void *unused)
{
    atomic_store(&copier_id, gettid());
    struct pollfd *watched = sh_alloc(stream_count + 1, sizeof *watched);
    while (copy_ready_streams(watched)) {
    }
    /* Not until end of file, which never comes if a PE has passed its descriptor to a daemon. */
    for (size_t i = 0; i < stream_count; i++) {
        while (streams[i].fd >= 0 && copy_some(&streams[i])) {
        }
        if (streams[i].fd >= 0)
            close_stream(&streams[i]);
    }
    free(watched);
    return unused;
}

void output_start(void)
{
    errno = pthread_create(&copier, NULL, copy_output, NULL);
    if (errno)
        quit(EXIT_FAILURE, "cannot start a thread: %m; see ulimit -u");
}

static void only_interrupt(int signal)
{
    (void)signal;
}

bool output_limit_stalls(void)
{
    if (atomic_exchange(&stalls_are_limited, true))
        return false;
    alarm(STALL_SECONDS);
    /* Cuts short a long write that is under way. */
    sigaction(SIGURG, &(struct sigaction){.sa_handler = only_interrupt}, NULL);
    tgkill(getpid(), atomic_load(&copier_id), SIGURG);
    return true;
}

bool output_finish(void)
{
    eventfd_write(finish_fd, 1);
    pthread_join(copier, NULL);
    for (size_t i = 0; i < sizeof sinks / sizeof *sinks; i++) {
        if (sinks[i].error && sinks[i].error != EPIPE) {
            complain("the PEs' output was lost: %s", strerror(sinks[i].error));
            return false;
        }
    }
    return true;
}

bool output_reader_left(void)
{
    return sinks[0].error == EPIPE || sinks[1].error == EPIPE;
}

void output_end_line(void)
{
    end_line(error_sink);
}
