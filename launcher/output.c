#include "launcher/output.h"

#include "base/thread.h"
#include "launcher/guard.h"
#include "launcher/prterun_tags.h"
#include "launcher/sink.h"
#include "launcher/spool.h"
#include "launcher/support.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PROMPT_DELAY_MS = 200 }; /* a terminal is shown an unfinished line after this silence */

struct source {
    int fd;
    struct origin origin;
    struct spool *spool; /* of prterun's output only */
};

static struct source *sources;
static size_t source_count;
static int finish_fd;
static pthread_t copier;
static _Atomic pid_t copier_id;

void output_prepare(const struct output_style *style, int npes)
{
    finish_fd = eventfd(0, EFD_CLOEXEC);
    if (finish_fd < 0)
        quit(EXIT_FAILURE, "cannot make an event descriptor: %m");
    lines_prepare(style, npes);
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

int output_open(struct origin origin)
{
    int ends[2];
    bool wants_terminal = origin.fd == STDOUT_FILENO && origin.pe != NO_PE;
    if (!(wants_terminal && open_terminal(ends)) && pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    sources = resize(sources, source_count + 1, sizeof *sources);
    sources[source_count++] = (struct source){.fd = ends[0], .origin = origin};
    return ends[1];
}

static void close_source(struct source *source)
{
    if (source->spool)
        prterun_tags_flush(source->origin.fd);
    lines_flush(source->origin);
    close(source->fd);
    source->fd = -1;
}

/* Returns whether there may be more to read at once. */
static bool copy_some(struct source *source)
{
    static bool has_lost_reader;
    static char bytes[SPOOL_PIECE_SIZE];
    ssize_t got =
        source->spool ? spool_take(source->spool, bytes) : read(source->fd, bytes, sizeof bytes);
    if (got < 0 && errno == EAGAIN)
        return false;
    if (got > 0 && source->spool) {
        /* A closed pipe would leave prterun stuck, so the job is ended as if by a signal. */
        if (!prterun_tags_sort(source->origin.fd, bytes, (size_t)got) && !has_lost_reader) {
            has_lost_reader = true;
            kill(getpid(), SIGTERM);
        }
    } else if (got <= 0 || !lines_add(source->origin, bytes, (size_t)got)) {
        close_source(source);
    }
    return source->fd >= 0;
}

/* Returns false once told to finish. */
static bool copy_ready_sources(struct pollfd *watched)
{
    for (size_t i = 0; i < source_count; i++)
        watched[i] = (struct pollfd){.fd = sources[i].fd, .events = POLLIN};
    watched[source_count] = (struct pollfd){.fd = finish_fd, .events = POLLIN};
    if (poll(watched, source_count + 1, lines_hold_prompt() ? PROMPT_DELAY_MS : -1) == 0)
        lines_show_prompts();
    for (size_t i = 0; i < source_count; i++) {
        if (watched[i].revents)
            copy_some(&sources[i]);
    }
    return !watched[source_count].revents;
}

static void *copy_output(void *unused)
{
    atomic_store(&copier_id, sh_thread_id());
    struct pollfd *watched = sh_alloc(source_count + 1, sizeof *watched);
    while (copy_ready_sources(watched)) {
    }
    /* Not until end of file, which never comes if a PE has passed its descriptor to a daemon. */
    for (size_t i = 0; i < source_count; i++) {
        while (sources[i].fd >= 0 && copy_some(&sources[i])) {
        }
        if (sources[i].fd >= 0)
            close_source(&sources[i]);
    }
    lines_flush_all();
    free(watched);
    return unused;
}

void output_start(void)
{
    for (size_t i = 0; i < source_count; i++) {
        if (sources[i].origin.pe == NO_PE)
            sources[i].spool = spool_start(sources[i].fd, &sources[i].fd);
    }
    errno = pthread_create(&copier, NULL, copy_output, NULL);
    if (errno)
        quit(EXIT_FAILURE, "cannot start a thread: %m; see ulimit -u");
}

static void only_interrupt(int signal)
{
    (void)signal;
}

static bool limit_stalls(void)
{
    if (!sink_limit_stalls())
        return false;
    /* Cuts short a long write that is under way. */
    sigaction(SIGURG, &(struct sigaction){.sa_handler = only_interrupt}, NULL);
    syscall(SYS_tgkill, getpid(), atomic_load(&copier_id), SIGURG);
    return true;
}

/* Other signals often come twice, to oshrun and to its group, and must not cut the output short. */
static void on_late_signal(int signal, siginfo_t *info, void *context)
{
    (void)context;
    if (!limit_stalls() && signal_is_from_keyboard(signal, info->si_code))
        _exit(STATUS_SIGNALLED + signal);
}

/* Only output is left, and its reader may have stalled: a signal must still end this process. */
static void heed_late_signals(const sigset_t *watched)
{
    struct sigaction action = {.sa_sigaction = on_late_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigset_t ending;
    sigemptyset(&ending);
    for (int signal = 1; signal < NSIG; signal++) {
        if (sigismember(watched, signal) == 1 &&
            (signal_ends_job(signal) || signal == SIGNAL_GUARD_DIED)) {
            sigaction(signal, &action, NULL);
            sigaddset(&ending, signal);
        }
    }
    pthread_sigmask(SIG_UNBLOCK, &ending, NULL);
}

bool output_finish(const sigset_t *watched, bool was_signalled)
{
    if (was_signalled)
        limit_stalls();
    heed_late_signals(watched);
    for (size_t i = 0; i < source_count; i++) {
        if (sources[i].spool)
            spool_stop(sources[i].spool);
    }
    eventfd_write(finish_fd, 1);
    pthread_join(copier, NULL);
    return lines_finish();
}
