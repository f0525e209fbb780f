/* A thread that is stopped inside a library may hold the allocator's lock, or have written a
 * stream's buffer without yet marking it empty. So each is signalled until it is caught in the
 * program's own code or in a call that only waits. A library's own thread, which has none of the
 * program's code on its stack, is left to run: the launcher is reached through one. */
#include "runtime/job/program_threads.h"

#include "base/diag.h"
#include "base/machine.h"
#include "base/range.h"
#include "base/thread.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    SIGNAL_HALT = SIGURG, /* debuggers pass it on without stopping */
    PATIENCE_NS = 200000000,
    SIGNAL_EVERY_NS = 40000,
    LOOK_EVERY_US = 500,
    INTERRUPTED_FRAME = 2, /* below the handler and the kernel's trampoline */
    FRAMES = 128,
    WAIT_DEPTH = 6, /* a waiting call may go a few calls deeper */
};

/* Above all those that would return early if the signal's handler did. This library calls the first
 * PORTLESS_WAITS with no port locked; a transport polls with the others while its port is locked.
 * Not read, which is restarted, and which stdio calls with a stream locked. */
static const char *const wait_names[] = {
    "clock_nanosleep", "pause",    "sched_yield",      "poll",          "ppoll",
    "select",          "pselect",  "epoll_wait",       "epoll_pwait",   "sigsuspend",
    "sigtimedwait",    "sem_wait", "sem_timedwait",    "sem_clockwait", "semtimedop",
    "msgrcv",          "recv",     "recvfrom",         "recvmsg",       "accept",
    "wait4",           "syscall",  "pthread_cond_wait"};
enum { PORTLESS_WAITS = 3, WAIT_COUNT = sizeof wait_names / sizeof *wait_names };

static struct sh_range program, library, waits[WAIT_COUNT];
static atomic_bool code_is_known;
static atomic_int unsettled_count; /* threads that have neither stopped nor been let run on */

static bool is_in(struct sh_range code, const void *address)
{
    return (uintptr_t)address >= code.start && (uintptr_t)address < code.end;
}

/* The first object is the executable, and segments come in rising order. */
static int find_code(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct sh_range code = {0};
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        code = (struct sh_range){code.end ? code.start : start, start + segment->p_memsz};
    }
    if (!program.end)
        program = code;
    else if (is_in(code, (const void *)(uintptr_t)sh_program_threads_halt))
        library = code;
    return 0;
}

static void find_waits(void)
{
    for (int i = 0; i < WAIT_COUNT; i++) {
        void *function = dlsym(RTLD_NEXT, wait_names[i]);
        Dl_info unused;
        const ElfW(Sym) *symbol = NULL;
        if (function && dladdr1(function, &unused, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
            waits[i] =
                (struct sh_range){(uintptr_t)function, (uintptr_t)function + symbol->st_size};
    }
}

static bool is_safe_place(void *const *frames, int count)
{
    int safe_waits = WAIT_COUNT;
    for (int frame = INTERRUPTED_FRAME; frame < count; frame++) {
        if (is_in(library, frames[frame]))
            safe_waits = PORTLESS_WAITS;
    }
    for (int frame = INTERRUPTED_FRAME; frame < count && frame < INTERRUPTED_FRAME + WAIT_DEPTH;
         frame++) {
        for (int i = 0; i < safe_waits; i++) {
            if (is_in(waits[i], frames[frame]))
                return true;
        }
    }
    return count > INTERRUPTED_FRAME && is_in(program, frames[INTERRUPTED_FRAME]);
}

static bool runs_program(void *const *frames, int count)
{
    for (int frame = INTERRUPTED_FRAME; frame < count; frame++) {
        if (is_in(program, frames[frame]))
            return true;
    }
    return sh_thread_id() == getpid();
}

/* Once each time, so that the thread gets on between two signals however long the handler takes. */
static void signal_soon(timer_t timer)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = SIGNAL_EVERY_NS}, NULL);
}

static void on_halt(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    /* The load orders the reads of the tables after their filling. */
    if (info->si_code != SI_TIMER || !atomic_load(&code_is_known))
        return;
    int saved_errno = errno;
    void *frames[FRAMES];
    int count = backtrace(frames, FRAMES);
    if (!runs_program(frames, count)) {
        atomic_fetch_sub(&unsettled_count, 1);
    } else if (is_safe_place(frames, count)) {
        atomic_fetch_sub(&unsettled_count, 1);
        for (;;)
            pause();
    } else {
        signal_soon(*(timer_t *)info->si_value.sival_ptr);
    }
    errno = saved_errno;
}

/* This library's threads, and those that they start, block every signal. */
static bool takes_signal(pid_t id)
{
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/status", id);
    FILE *status = fopen(path, "re");
    if (!status)
        return id == getpid();
    unsigned long long blocked = 0;
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, "SigBlk:", strlen("SigBlk:")) == 0)
            blocked = strtoull(line + strlen("SigBlk:"), NULL, 16);
    }
    fclose(status);
    return !(blocked >> (SIGNAL_HALT - 1) & 1);
}

/* A timer, since a sender that shares the CPU would find the thread only in system calls. */
static void keep_signalling(pid_t id, timer_t *timer)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SIGNAL_HALT,
                             .sigev_value.sival_ptr = timer};
    event._sigev_un._tid = id;
    if (!takes_signal(id) || timer_create(CLOCK_MONOTONIC, &event, timer) != 0)
        return;
    atomic_fetch_add(&unsettled_count, 1);
    signal_soon(*timer);
}

static void signal_all_threads(void)
{
    static timer_t *timers; /* in use until the process ends */
    struct dirent **entries = NULL;
    int count = scandir("/proc/self/task", &entries, NULL, NULL);
    timers = sh_alloc(count > 0 ? (size_t)count + 1 : 1, sizeof *timers);
    keep_signalling(getpid(), &timers[0]);
    for (int i = 0; i < count; i++) {
        pid_t id = (pid_t)strtol(entries[i]->d_name, NULL, 10);
        if (id > 0 && id != getpid())
            keep_signalling(id, &timers[i + 1]);
        free(entries[i]);
    }
    free(entries);
}

void sh_program_threads_halt(void)
{
    void *frame;
    backtrace(&frame, 1); /* the first call loads the unwinder, which a handler must not */
    dl_iterate_phdr(find_code, NULL);
    find_waits();
    atomic_store(&code_is_known, true);
    struct sigaction action = {.sa_sigaction = on_halt, .sa_flags = SA_RESTART | SA_SIGINFO};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGTERM); /* the launcher can still end the process */
    sigaction(SIGNAL_HALT, &action, NULL);
    signal_all_threads();
    for (uint64_t began_ns = sh_now_ns();
         atomic_load(&unsettled_count) > 0 && sh_now_ns() - began_ns < PATIENCE_NS;)
        usleep(LOOK_EVERY_US);
}
