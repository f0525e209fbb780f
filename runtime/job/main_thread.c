/* A thread that is stopped inside a library may hold the allocator's lock, or have written a
 * stream's buffer without yet marking it empty. So it is signalled until it is caught in the
 * program's own code or in a call that only waits, and is otherwise left to run. */
#include "runtime/job/main_thread.h"

#include "base/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

enum {
    SIGNAL_HALT = SIGURG, /* debuggers pass it on without stopping */
    PATIENCE_NS = 200000000,
    SIGNAL_EVERY_NS = 40000,
    LOOK_EVERY_US = 500,
    INTERRUPTED_FRAME = 2, /* below the handler and the kernel's trampoline */
    FRAMES = 24,
    WAIT_DEPTH = 6, /* a waiting call may go a few calls deeper */
};

/* Above all those that would return early if the signal's handler did. This library calls the first
 * LOCKLESS_WAITS with no lock held; a transport polls with the others while its port is locked. */
static const char *const wait_names[] = {"clock_nanosleep",
                                         "pause",
                                         "sched_yield",
                                         "poll",
                                         "ppoll",
                                         "select",
                                         "pselect",
                                         "epoll_wait",
                                         "epoll_pwait",
                                         "sigsuspend",
                                         "sigtimedwait",
                                         "sem_wait",
                                         "sem_timedwait",
                                         "sem_clockwait",
                                         "semtimedop",
                                         "msgrcv",
                                         "recv",
                                         "recvfrom",
                                         "recvmsg",
                                         "accept",
                                         "read",
                                         "wait4",
                                         "syscall",
                                         "pthread_cond_wait"};
enum { LOCKLESS_WAITS = 3, WAIT_COUNT = sizeof wait_names / sizeof *wait_names };

static struct code {
    uintptr_t start, end;
} program, library, waits[WAIT_COUNT];
static atomic_bool code_is_known, halted;

static bool is_in(struct code code, const void *address)
{
    return (uintptr_t)address >= code.start && (uintptr_t)address < code.end;
}

/* The first object is the executable, and segments come in rising order. */
static int find_code(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct code code = {0};
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        code = (struct code){code.end ? code.start : start, start + segment->p_memsz};
    }
    if (!program.end)
        program = code;
    else if (is_in(code, (const void *)(uintptr_t)sh_main_thread_halt))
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
            waits[i] = (struct code){(uintptr_t)function, (uintptr_t)function + symbol->st_size};
    }
}

static bool is_safe_place(void *const *frames, int count)
{
    int safe_waits = WAIT_COUNT;
    for (int frame = INTERRUPTED_FRAME; frame < count; frame++) {
        if (is_in(library, frames[frame]))
            safe_waits = LOCKLESS_WAITS;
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

static void on_halt(int signal)
{
    (void)signal;
    int saved_errno = errno;
    void *frames[FRAMES];
    /* The load orders the reads of the tables after their filling. */
    if (gettid() == getpid() && atomic_load(&code_is_known) &&
        is_safe_place(frames, backtrace(frames, FRAMES))) {
        atomic_store(&halted, true);
        for (;;)
            pause();
    }
    errno = saved_errno;
}

void sh_main_thread_halt(void)
{
    void *frame;
    backtrace(&frame, 1); /* the first call loads the unwinder, which a handler must not */
    dl_iterate_phdr(find_code, NULL);
    find_waits();
    atomic_store(&code_is_known, true);
    struct sigaction action = {.sa_handler = on_halt, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGTERM); /* the launcher can still end the process */
    sigaction(SIGNAL_HALT, &action, NULL);

    /* A timer, since a sender that shares the CPU would find the thread only in system calls. */
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGNAL_HALT};
    event._sigev_un._tid = getpid();
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0)
        return;
    struct timespec period = {.tv_nsec = SIGNAL_EVERY_NS};
    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
    for (uint64_t began_ns = sh_now_ns();
         !atomic_load(&halted) && sh_now_ns() - began_ns < PATIENCE_NS;)
        usleep(LOOK_EVERY_US);
    timer_delete(timer);
}
