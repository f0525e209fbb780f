#include "launcher/supervisor.h"

#include "launcher/environment.h"
#include "launcher/guard.h"
#include "launcher/inherited.h"
#include "launcher/output.h"
#include "launcher/placement.h"
#include "launcher/placement_report.h"
#include "launcher/pmi_server.h"
#include "launcher/server.h"
#include "launcher/spawn.h"
#include "tools/profile/files.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DESERTION_GRACE_MS = 1000, /* for the rest to end too, after one PE has left with status 0 */
    EXIT_GRACE_MS = 300,       /* likewise after a nonzero exit, as one may be printing why */
    FAILURE_GRACE_MS = 500,    /* from SIGTERM to SIGKILL, after a failure */
    SIGNAL_GRACE_MS = 3000,    /* for the PEs' handlers, after a signal that ends the job */
};

struct pe {
    pid_t pid; /* 0 when not running */
    const char *program;
    bool connected, idle, finalized, aborted;
};

/* Why a job ends early. The higher explains the lower, which may be noticed first. */
enum cause { NO_CAUSE, CAUSE_ERROR, CAUSE_DESERTION, CAUSE_CRASH, CAUSE_TIMEOUT, CAUSE_REQUEST };

struct job {
    struct pe *pes;
    int npes, running;
    int deserter;           /* the first PE to exit, not failing, while still connected; or -1 */
    int first_finalized;    /* or -1 */
    bool stranded;          /* the others wait in a fence for a PE that has left */
    uint64_t deadline_ms;   /* of the grace period that is running, or 0 */
    uint64_t time_limit_ms; /* or 0 */
    enum cause cause;
    bool is_profiled;
    bool sigterm_is_due; /* at the deadline, rather than SIGKILL */
    int status;
    char *message;
    int crash_signal;
};

static void signal_pes(const struct job *job, int signal)
{
    for (int pe = 0; pe < job->npes; pe++) {
        if (job->pes[pe].pid)
            kill(job->pes[pe].pid, signal);
    }
}

/* Keeps the best explanation so far. Takes over `message`, which may be NULL. */
static void record_cause(struct job *job, enum cause cause, int status, char *message)
{
    if (cause <= job->cause) {
        free(message);
        return;
    }
    free(job->message);
    job->cause = cause;
    job->status = status;
    job->message = message;
}

static void terminate_pes(struct job *job)
{
    bool awaits_profile = job->is_profiled && job->cause == CAUSE_TIMEOUT;
    union sigval value = {.sival_int = awaits_profile ? 0 : SH_SIGTERM_WITHOUT_PROFILE};
    for (int pe = 0; pe < job->npes; pe++) {
        if (job->pes[pe].pid)
            sigqueue(job->pes[pe].pid, SIGTERM, value);
    }
    job->sigterm_is_due = false;
    job->deadline_ms = now_ms() + (awaits_profile ? SIGNAL_GRACE_MS : FAILURE_GRACE_MS);
}

static void fail_job(struct job *job, enum cause cause, int status, char *message)
{
    bool is_first = job->cause == NO_CAUSE;
    record_cause(job, cause, status, message);
    if (is_first && cause == CAUSE_ERROR) {
        job->sigterm_is_due = true;
        job->deadline_ms = now_ms() + EXIT_GRACE_MS;
    } else if (is_first) {
        terminate_pes(job);
    }
}

static void fail_by_desertion(struct job *job)
{
    int pe = job->deserter >= 0 ? job->deserter : job->first_finalized;
    bool finished = job->deserter < 0 || job->pes[pe].idle;
    const char *what = finished                 ? "finished while other PEs still wait for it"
                       : job->pes[pe].connected ? "exited with status 0 without finalizing, while "
                                                  "other PEs went on"
                                                : "exited with status 0 without calling "
                                                  "shmem_init, while other PEs wait for it";
    fail_job(job, CAUSE_DESERTION, EXIT_FAILURE, format_text("PE %d %s", pe, what));
}

static void fail_by_error(struct job *job, int status, char *message)
{
    /* Losing a connected PE fails the others' fences, and so makes them report errors. */
    if (job->cause == NO_CAUSE && job->deserter >= 0 && job->pes[job->deserter].connected)
        fail_by_desertion(job);
    fail_job(job, CAUSE_ERROR, status, message);
}

static void take_server_events(struct job *job)
{
    for (struct server_event event; server_next_event(&event);) {
        if (event.kind == SERVER_STRANDED) {
            job->stranded = true;
            continue;
        }
        struct pe *pe = &job->pes[event.pe];
        if (event.kind == SERVER_CONNECTED && pe->finalized && job->npes > 1) {
            /* The others' fences no longer count a PE that has finalized. */
            fail_job(job, CAUSE_DESERTION, EXIT_FAILURE,
                     format_text("PE %d started a second parallel program; give each program an "
                                 "oshrun of its own",
                                 event.pe));
        }
        pe->connected = true;
        pe->idle = event.kind == SERVER_IDLE;
        pe->finalized = event.kind == SERVER_FINALIZED;
        if (pe->finalized && job->first_finalized < 0)
            job->first_finalized = event.pe;
        if (event.kind == SERVER_ABORTED) {
            pe->aborted = true;
            /* A status such as 256 must not turn into success. */
            int status = event.status && !(event.status & 0xff) ? 1 : event.status & 0xff;
            fail_by_error(job, status,
                          format_text("PE %d aborted the job with status %d", event.pe, status));
            if (job->sigterm_is_due)
                terminate_pes(job);
        }
    }
}

static void judge_signal(struct job *job, int pe, int signal)
{
    bool past_grace = job->cause != NO_CAUSE && !job->deadline_ms;
    if (job->cause != NO_CAUSE && (signal == SIGTERM || past_grace || job->pes[pe].aborted))
        return;
    if (job->cause < CAUSE_CRASH)
        job->crash_signal = signal;
    const char *hint = signal == SIGKILL ? "; the system may have run out of memory" : "";
    fail_job(
        job, CAUSE_CRASH, STATUS_SIGNALLED + signal,
        format_text("PE %d was killed by signal %d (%s)%s", pe, signal, strsignal(signal), hint));
}

static void judge_exit(struct job *job, int pe, int status)
{
    if (spawn_error(pe)) {
        fail_job(
            job, CAUSE_CRASH, status,
            format_text("cannot run '%s': %s", job->pes[pe].program, strerror(spawn_error(pe))));
    } else if (status != 0 && !job->pes[pe].finalized && !job->pes[pe].idle) {
        fail_by_error(job, status, format_text("PE %d exited with status %d", pe, status));
    } else {
        if (job->cause == NO_CAUSE && job->status == 0)
            job->status = status;
        if (job->deserter < 0 && !job->pes[pe].finalized)
            job->deserter = pe;
    }
}

static void reap(struct job *job)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        int pe = 0;
        while (pe < job->npes && job->pes[pe].pid != pid)
            pe++;
        if (pe == job->npes)
            continue; /* an adopted orphan */
        job->pes[pe].pid = 0;
        job->running--;
        take_server_events(job); /* all that it did before it ended */
        if (WIFSIGNALED(status))
            judge_signal(job, pe, WTERMSIG(status));
        else
            judge_exit(job, pe, WEXITSTATUS(status));
    }
}

static void take_signal(struct job *job, int signal, int code)
{
    bool from_keyboard = signal_is_from_keyboard(signal, code);
    if (signal == SIGNAL_GUARD_DIED || signal_ends_job(signal))
        job->sigterm_is_due = false;
    if (signal == SIGNAL_GUARD_DIED || (from_keyboard && job->cause == CAUSE_REQUEST)) {
        record_cause(job, CAUSE_REQUEST, STATUS_SIGNALLED + SIGKILL, NULL);
        job->deadline_ms = now_ms();
    } else if (!signal_ends_job(signal)) {
        signal_pes(job, signal);
    } else if (job->cause != CAUSE_REQUEST) {
        record_cause(job, CAUSE_REQUEST, STATUS_SIGNALLED + signal, NULL);
        job->deadline_ms = now_ms() + SIGNAL_GRACE_MS;
        if (!from_keyboard)
            signal_pes(job, signal);
    }
}

static void take_signals(struct job *job, int signal_fd)
{
    for (struct signalfd_siginfo info; read(signal_fd, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo != SIGCHLD)
            take_signal(job, (int)info.ssi_signo, info.ssi_code);
    }
}

static bool someone_is_deserted(const struct job *job)
{
    if (job->deserter < 0)
        return job->stranded && job->first_finalized >= 0;
    for (int pe = 0; pe < job->npes; pe++) {
        const struct pe *other = &job->pes[pe];
        bool both_idle = other->idle && job->pes[job->deserter].idle;
        if (other->pid && other->connected && !other->finalized && !both_idle)
            return true;
    }
    return false;
}

static void keep_deadline(struct job *job)
{
    if (job->cause == NO_CAUSE) {
        if (!someone_is_deserted(job))
            job->deadline_ms = 0;
        else if (!job->deadline_ms)
            job->deadline_ms = now_ms() + DESERTION_GRACE_MS;
        else if (now_ms() >= job->deadline_ms)
            fail_by_desertion(job);
    } else if (job->sigterm_is_due && now_ms() >= job->deadline_ms) {
        terminate_pes(job);
    } else if (job->deadline_ms && now_ms() >= job->deadline_ms) {
        signal_pes(job, SIGKILL);
        job->deadline_ms = 0;
    }
}

static void keep_time_limit(struct job *job, const char *limit)
{
    if (job->cause == NO_CAUSE && job->running > 0 && job->time_limit_ms &&
        now_ms() >= job->time_limit_ms)
        fail_job(job, CAUSE_TIMEOUT, STATUS_TIMED_OUT, format_text(TIMEOUT_MESSAGE, limit));
}

/* For poll. */
static int time_to_next_deadline(const struct job *job)
{
    uint64_t next = job->deadline_ms, now = now_ms();
    if (job->cause == NO_CAUSE && job->time_limit_ms && (!next || job->time_limit_ms < next))
        next = job->time_limit_ms;
    if (!next)
        return -1;
    return next <= now ? 0 : next - now < INT_MAX ? (int)(next - now) : INT_MAX;
}

static void wait_for_pes(struct job *job, const struct options *options, int signal_fd,
                         int server_fd)
{
    struct pollfd watched[] = {{.fd = signal_fd, .events = POLLIN},
                               {.fd = server_fd, .events = POLLIN}};
    while (job->running > 0) {
        poll(watched, sizeof watched / sizeof *watched, time_to_next_deadline(job));
        take_signals(job, signal_fd);
        reap(job);
        take_server_events(job);
        keep_time_limit(job, options->timeout);
        keep_deadline(job);
    }
}

static void start_pes(struct job *job, const struct options *options, const struct binding *plan)
{
    int pe = 0;
    for (int i = 0; i < options->program_count; i++) {
        const struct program *program = &options->programs[i];
        for (int end = pe + program->npes; pe < end; pe++) {
            pid_t pid = spawn_pe(pe, program, plan[pe]);
            if (pid < 0) {
                fail_job(job, CAUSE_CRASH, EXIT_FAILURE,
                         format_text("cannot start PE %d: %s; see ulimit -u and ulimit -n", pe,
                                     strerror(errno)));
                return;
            }
            job->pes[pe] = (struct pe){.pid = pid, .program = program->argv.items[0]};
            job->running++;
        }
    }
}

/* The cause comes after the PEs' output, where the user will see it. */
static int report(struct job *job, const sigset_t *watched)
{
    bool complete = output_finish(watched, job->cause == CAUSE_REQUEST);
    if (job->message &&
        !(job->crash_signal == SIGPIPE && (job->npes == 1 || lines_reader_left()))) {
        lines_end_on_stderr();
        complain("%s", job->message);
    }
    return job->status == 0 && !complete ? EXIT_FAILURE : job->status;
}

static bool asks_for_profile(const struct options *options)
{
    struct words environment = environment_of_job(options);
    char *profile = environment_setting(&environment, "SYMHEAP_PROFILE");
    bool asks = *profile;
    free(profile);
    words_free(&environment);
    return asks;
}

int supervise_job(struct options *options)
{
    sigset_t watched;
    pmi_server_reserve();
    inherited_record();
    spawn_take_environment(options);
    bool is_profiled = asks_for_profile(options);
    guard_start(&watched, GUARD_PES);
    signal(SIGPIPE, SIG_IGN);
    int signal_fd = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signal_fd < 0)
        quit(EXIT_FAILURE, "cannot watch for signals: %m");

    hwloc_topology_t topology = topology_load(&options->policy);
    struct job job = {.npes = placement_count_pes(options, topology),
                      .is_profiled = is_profiled,
                      .deserter = -1,
                      .first_finalized = -1,
                      .time_limit_ms = options_deadline_ms(options)};
    spawn_prepare(options);
    job.pes = sh_alloc((size_t)job.npes, sizeof *job.pes);
    struct binding *plan = binding_plan(topology, &options->policy, job.npes);
    output_prepare(&options->output, job.npes);
    placement_report(options, topology, plan);
    int server_fd = server_start(options, topology);
    if (spawn_offers_pmi())
        pmi_server_start(options);

    start_pes(&job, options, plan);
    binding_free(plan, job.npes);
    output_start();
    wait_for_pes(&job, options, signal_fd, server_fd);
    kill_descendants();
    return report(&job, &watched);
}
