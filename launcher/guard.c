#include "launcher/guard.h"

#include "launcher/support.h"
#include "tools/hang/watch.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool signal_ends_job(int signal)
{
    return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

bool signal_is_from_keyboard(int signal, int code)
{
    return code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
}

/* Asks the kernel rather than /proc, which may belong to another PID namespace. */
static bool has_child(idtype_t kind, int id)
{
    siginfo_t unused;
    return waitid(kind, (id_t)id, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static int kill_children(void)
{
    int killed = 0;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        int pid;
        if (parse_count(entry->d_name, &pid) && has_child(P_PID, pid) && kill(pid, SIGKILL) == 0)
            killed++;
    }
    if (processes)
        closedir(processes);
    return killed;
}

void kill_descendants(void)
{
    /* The children of each generation killed become ours, and go in the next round. */
    for (int killed; has_child(P_ALL, 0) && (killed = kill_children()) > 0;) {
        while (killed-- > 0)
            wait(NULL);
    }
}

/* 0 if there is none, or the process has gone. */
static int parent_of(int pid)
{
    char *path = format_text("/proc/%d/status", pid), line[256];
    FILE *status = fopen(path, "re");
    free(path);
    int parent = 0;
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, "PPid:", 5) == 0)
            parent = (int)strtol(line + 5, NULL, 10);
    }
    if (status)
        fclose(status);
    return parent;
}

static bool runs_tools(int pid)
{
    char *folder = format_text("/proc/%d/task", pid);
    DIR *threads = opendir(folder);
    bool found = false;
    for (const struct dirent *entry; !found && threads && (entry = readdir(threads));) {
        char *path = format_text("%s/%s/comm", folder, entry->d_name), name[32];
        FILE *file = fopen(path, "re");
        free(path);
        if (!file)
            continue;
        found = fgets(name, sizeof name, file) && strcmp(name, SH_WATCH_THREAD_NAME "\n") == 0;
        fclose(file);
    }
    if (threads)
        closedir(threads);
    free(folder);
    return found;
}

/* The supervisor signals only what it started, and a script passes nothing on to its PE. */
static void ask_wrapped_pes_for_report(pid_t supervisor)
{
    if (parent_of(supervisor) != getpid()) /* /proc belongs to another PID namespace */
        return;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        int pid, generations = 0;
        if (!parse_count(entry->d_name, &pid))
            continue;
        int ancestor = pid;
        for (; ancestor && ancestor != supervisor; generations++)
            ancestor = parent_of(ancestor);
        if (ancestor && generations > 1 && runs_tools(pid))
            kill(pid, SIGUSR1);
    }
    if (processes)
        closedir(processes);
}

static void watch_signals(sigset_t *watched)
{
    static const int signals[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigemptyset(watched);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaddset(watched, signals[i]);
    sigaddset(watched, SIGNAL_GUARD_DIED);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(watched, SIGHUP);
    sigprocmask(SIG_BLOCK, watched, NULL);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        signal(signals[i], SIG_DFL);
}

/* A shell stops its loop or script only if the command died of the interrupt. */
static void die_of_interrupt(void)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
    raise(SIGINT);
}

static _Noreturn void guard(pid_t supervisor, const sigset_t *watched, enum guarded guarded,
                            bool had_children)
{
    int status, ending_signal = 0;
    while (waitpid(supervisor, &status, WNOHANG) != supervisor) {
        siginfo_t info;
        int signal = sigwaitinfo(watched, &info);
        if (signal < 0 || signal == SIGCHLD)
            continue;
        if (signal_ends_job(signal) && !ending_signal)
            ending_signal = signal;
        if (!signal_is_from_keyboard(signal, info.si_code))
            kill(supervisor, signal);
        if (signal == SIGUSR1 && guarded == GUARD_PES)
            ask_wrapped_pes_for_report(supervisor);
    }
    if (!had_children && (guarded == GUARD_PES || WIFSIGNALED(status)))
        kill_descendants();
    if (ending_signal == SIGINT)
        die_of_interrupt();
    if (ending_signal)
        _exit(STATUS_SIGNALLED + ending_signal);
    if (WIFSIGNALED(status))
        quit(STATUS_SIGNALLED + WTERMSIG(status), "the job's supervisor was killed by signal %d",
             WTERMSIG(status));
    _exit(WEXITSTATUS(status));
}

void guard_start(sigset_t *watched, enum guarded guarded)
{
    watch_signals(watched);
    /* A shell that ran "exec oshrun" has left us its children, which are not ours to kill. */
    bool had_children = has_child(P_ALL, 0);
    prctl(PR_SET_CHILD_SUBREAPER, !had_children);
    pid_t guard_pid = getpid(), supervisor = fork();
    if (supervisor < 0)
        quit(EXIT_FAILURE, "cannot start a process: %m; see ulimit -u");
    if (supervisor > 0)
        guard(supervisor, watched, guarded, had_children);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGNAL_GUARD_DIED);
    if (getppid() != guard_pid)
        _exit(EXIT_FAILURE);
}
