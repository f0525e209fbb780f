#include "launcher/relay.h"

#include "launcher/guard.h"
#include "launcher/output.h"
#include "launcher/spool.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Told to end the job, prterun has this long, and longer while it still passes on output. */
enum { ENDING_GRACE_MS = 5000 };

/* Asked a third time, it stops waiting for its daemons and removes its session folder. Two signals
 * may merge into one, so there are a few to spare. */
enum { MORE_REQUESTS = 6, REQUEST_INTERVAL_MS = 250 };

/* prterun says nothing when a host lacks the directory of --wdir. */
enum { PRTERUN_STATUS_NO_DIRECTORY = 181 };

struct relay {
    pid_t prterun;
    uint64_t deadline_ms; /* of the time limit, and then of the grace period; or 0 */
    unsigned long progress;
    int more_requests;
    bool has_timed_out, was_signalled;
};

static bool is_ending(const struct relay *relay)
{
    return relay->has_timed_out || relay->was_signalled;
}

static void start_grace(struct relay *relay)
{
    relay->deadline_ms = now_ms() + ENDING_GRACE_MS;
    relay->progress = spool_progress();
}

static void take_signal(struct relay *relay, int signal, int code)
{
    if (signal == SIGNAL_GUARD_DIED)
        signal = SIGTERM;
    /* A second request would make prterun leave without its PEs' last output. */
    if (!signal_is_from_keyboard(signal, code) && !(signal_ends_job(signal) && is_ending(relay)))
        kill(relay->prterun, signal);
    if (signal_ends_job(signal)) {
        if (!is_ending(relay))
            start_grace(relay);
        relay->was_signalled = true;
    }
}

static void meet_deadline(struct relay *relay)
{
    if (!is_ending(relay)) {
        relay->has_timed_out = true;
        kill(relay->prterun, SIGTERM);
    } else if (relay->more_requests || relay->progress == spool_progress()) {
        /* Either way, its daemons notice and end their PEs. */
        kill(relay->prterun, relay->more_requests++ < MORE_REQUESTS ? SIGTERM : SIGKILL);
        relay->deadline_ms = now_ms() + REQUEST_INTERVAL_MS;
        return;
    }
    start_grace(relay);
}

static int next_signal(const sigset_t *watched, siginfo_t *info, uint64_t deadline_ms)
{
    uint64_t now = now_ms(), left = deadline_ms > now ? deadline_ms - now : 0;
    struct timespec limit = {(time_t)(left / 1000), (long)(left % 1000) * 1000000};
    return sigtimedwait(watched, info, deadline_ms ? &limit : NULL);
}

/* Returns its wait status. */
static int wait_for_prterun(struct relay *relay, const sigset_t *watched)
{
    for (;;) {
        int status;
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (pid == relay->prterun)
                return status;
        }
        if (relay->deadline_ms && now_ms() >= relay->deadline_ms)
            meet_deadline(relay);
        siginfo_t info;
        int signal = next_signal(watched, &info, relay->deadline_ms);
        if (signal > 0 && signal != SIGCHLD)
            take_signal(relay, signal, info.si_code);
    }
}

static bool has_directory(const struct options *options)
{
    for (int i = 0; i < options->program_count; i++) {
        if (options->programs[i].directory)
            return true;
    }
    return false;
}

bool relay_is_needed(const struct options *options)
{
    return options->timeout || output_is_styled(&options->output) || has_directory(options);
}

static int supervise_prterun(pid_t prterun, const struct options *options, const sigset_t *watched)
{
    struct relay relay = {.prterun = prterun, .deadline_ms = options_deadline_ms(options)};
    signal(SIGPIPE, SIG_IGN);
    output_start();
    int status = wait_for_prterun(&relay, watched);
    /* Otherwise what is left is meant to stay, such as a shared ssh connection. */
    if (relay.has_timed_out || relay.more_requests || WIFSIGNALED(status))
        kill_descendants();
    bool complete = output_finish(watched, relay.was_signalled);
    if (relay.has_timed_out) {
        lines_end_on_stderr();
        complain(TIMEOUT_MESSAGE, options->timeout);
        return STATUS_TIMED_OUT;
    }
    if (status != 0 && lines_reader_left())
        return STATUS_SIGNALLED + SIGPIPE;
    if (WIFSIGNALED(status))
        return STATUS_SIGNALLED + WTERMSIG(status);
    if (WEXITSTATUS(status) == PRTERUN_STATUS_NO_DIRECTORY && has_directory(options))
        complain("prterun's status %d means that a host lacks the directory of --wdir; make it on "
                 "every host",
                 PRTERUN_STATUS_NO_DIRECTORY);
    return WEXITSTATUS(status) == 0 && !complete ? EXIT_FAILURE : WEXITSTATUS(status);
}

void relay_start(const struct options *options, int npes)
{
    sigset_t watched;
    guard_start(&watched, GUARD_PRTERUN);
    output_prepare(&options->output, npes);
    int ends[] = {-1, -1, -1};
    for (int fd = STDOUT_FILENO; output_is_styled(&options->output) && fd <= STDERR_FILENO; fd++) {
        if ((ends[fd] = output_open((struct origin){NO_PE, fd})) < 0)
            quit(EXIT_FAILURE, "cannot make a pipe: %m");
    }
    pid_t parent = getpid(), prterun = fork();
    if (prterun < 0)
        quit(EXIT_FAILURE, "cannot start a process: %m; see ulimit -u");
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && ends[fd] >= 0; fd++) {
        if (prterun == 0)
            dup2(ends[fd], fd);
        close(ends[fd]);
    }
    if (prterun > 0)
        _exit(supervise_prterun(prterun, options, &watched));
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    sigprocmask(SIG_UNBLOCK, &watched, NULL);
}
