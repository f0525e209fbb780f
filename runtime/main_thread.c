/* A thread that is stopped inside a library may hold the allocator's lock, or have written a
 * stream's buffer without yet marking it empty. So it is signalled until it is caught asleep or in
 * the program's own code, and only in the end wherever it is. */
#include "runtime/main_thread.h"

#include "base/machine.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SIGNAL_HALT = SIGURG, /* debuggers pass it on without stopping */
    CHOOSY_NS = 150000000,
    PATIENCE_NS = 200000000,
    RETRY_US = 50,
    FRAMES = 3, /* the handler, the kernel's trampoline, and what was interrupted */
};

static uintptr_t code_start = UINTPTR_MAX, code_end;
static atomic_bool halt_anywhere, halted;

/* The first object is the executable. */
static int find_program_code(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        code_start = start < code_start ? start : code_start;
        code_end = start + segment->p_memsz; /* segments come in rising order */
    }
    return 1;
}

static void on_halt(int signal)
{
    (void)signal;
    int saved_errno = errno;
    void *frames[FRAMES];
    bool halts = gettid() == getpid() &&
                 (atomic_load(&halt_anywhere) || (backtrace(frames, FRAMES) == FRAMES &&
                                                  (uintptr_t)frames[FRAMES - 1] >= code_start &&
                                                  (uintptr_t)frames[FRAMES - 1] < code_end));
    if (halts)
        atomic_store(&halted, true);
    while (halts) // NOLINT(bugprone-infinite-loop): until the process ends
        pause();
    errno = saved_errno;
}

/* The file starts with the number of the system call that the thread is blocked in, if any. */
static bool sleeps_without_writing(void)
{
    char text[32] = "";
    int file = open("/proc/self/syscall", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true; /* a signal that it survived could cut a sleep short */
    bool known = read(file, text, sizeof text - 1) > 0;
    close(file);
    char *end;
    long call = strtol(text, &end, 10);
    return !known || (end != text && call >= 0 && call != SYS_write && call != SYS_writev);
}

void sh_main_thread_halt(void)
{
    uint64_t began_ns = sh_now_ns();
    void *frame;
    backtrace(&frame, 1); /* the first call loads the unwinder, which a handler must not */
    dl_iterate_phdr(find_program_code, NULL);
    struct sigaction action = {.sa_handler = on_halt, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGTERM); /* the launcher can still end the process */
    sigaction(SIGNAL_HALT, &action, NULL);
    while (!atomic_load(&halted) && sh_now_ns() - began_ns < PATIENCE_NS) {
        atomic_store(&halt_anywhere,
                     sh_now_ns() - began_ns > CHOOSY_NS || sleeps_without_writing());
        tgkill(getpid(), getpid(), SIGNAL_HALT);
        usleep(RETRY_US);
    }
}
