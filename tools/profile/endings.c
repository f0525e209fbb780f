/* A job that does not finalize has its watch threads gather the profile. Whoever wants it asks PE
 * 0, which calls on all PEs and then tells them that it is written. After a hang, the PE that has
 * made the report takes that part, as PE 0 may be stopped. */
#include "tools/profile/endings.h"

#include "base/machine.h"
#include "tools/profile/files.h"
#include "tools/profile/gather.h"
#include "tools/profile/profile.h"
#include "tools/record/area.h"
#include "tools/record/job.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static const uint64_t SIGNAL_PATIENCE_NS = 2500000000; /* less than oshrun's */
static const uint64_t EXIT_PATIENCE_NS = 30000000000;
static const struct timespec STAY_IN_HANDLER = {.tv_nsec = 500000000};

/* In the area. */
static struct words {
    uint64_t asked_for; /* an ending, on PE 0 */
    uint64_t writer;    /* plus 1 */
    uint64_t is_written;
} * words;

static atomic_bool is_terminated;
static pid_t own_process;

/* On this thread, since all others may block the signal, one of them by being in its handler. */
static void end_by_sigterm(void)
{
    sigset_t sigterm;
    sigemptyset(&sigterm);
    sigaddset(&sigterm, SIGTERM);
    signal(SIGTERM, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &sigterm, NULL);
    raise(SIGTERM);
}

static struct sigaction current_action(void)
{
    struct sigaction action = {.sa_handler = SIG_IGN};
    sigaction(SIGTERM, NULL, &action);
    return action;
}

/* The thread stays here, or its sleep or read would end early and the program take another course.
 * But it may hold a lock that the profile needs, so not for long, and not within the library. */
static void on_sigterm(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    int saved_errno = errno;
    /* A program that has saved and restored this handler with signal() has lost the flag. */
    struct sigaction action = current_action();
    bool has_info = action.sa_sigaction == on_sigterm && action.sa_flags & SA_SIGINFO;
    bool follows_failure = has_info && info->si_code == SI_QUEUE &&
                           info->si_value.sival_int == SH_SIGTERM_WITHOUT_PROFILE;
    if (follows_failure || getpid() != own_process || !sh_tools_open_inits())
        end_by_sigterm();
    is_terminated = true;
    if (!sh_own_thread || !(sh_own_thread->steps & 1))
        nanosleep(&STAY_IN_HANDLER, NULL);
    errno = saved_errno;
}

void sh_profile_connect(void)
{
    words = sh_area_take(1, sizeof *words);
    sh_gather_connect();
}

void sh_profile_begin(void)
{
    sh_gather_choose_path();
    own_process = getpid();
    if (current_action().sa_handler == SIG_DFL)
        sigaction(
            SIGTERM,
            &(struct sigaction){.sa_sigaction = on_sigterm, .sa_flags = SA_RESTART | SA_SIGINFO},
            NULL);
}

static void tell_all(uint64_t *word, uint64_t value)
{
    for (int pe = 0; pe < sh_tools.npes; pe++)
        sh_tools.runtime->set(word, value, pe);
}

static void write_early(enum sh_ending ending)
{
    tell_all(&words->writer, (uint64_t)sh_tools.me + 1);
    if (sh_gather(sh_tools.me, ending))
        tell_all(&words->is_written, true);
}

static void follow_sigterm(void)
{
    static uint64_t asked_at_ns;
    if (!asked_at_ns) {
        asked_at_ns = sh_now_ns();
        sh_tools.runtime->set(&words->asked_for, SH_ENDED_BY_SIGTERM, 0);
    }
    if (sh_area_read(&words->is_written) || sh_now_ns() - asked_at_ns > SIGNAL_PATIENCE_NS)
        end_by_sigterm();
}

void sh_profile_serve(void)
{
    if (!sh_tools.profiling)
        return;
    if (is_terminated)
        follow_sigterm();
    uint64_t writer = sh_area_read(&words->writer), ending = sh_area_read(&words->asked_for);
    if (writer)
        sh_gather((int)writer - 1, SH_ENDED_BY_SIGTERM); /* only the writer's ending is recorded */
    else if (ending)
        write_early((enum sh_ending)ending);
}

void sh_profile_write_after_hang(void)
{
    if (sh_tools.profiling && !sh_area_read(&words->writer))
        write_early(SH_ENDED_BY_HANG);
}

void sh_profile_write_before_global_exit(void)
{
    uint64_t deadline_ns = sh_now_ns() + EXIT_PATIENCE_NS;
    void *loop = sh_tools.runtime->hold_iterations();
    sh_tools.runtime->set(&words->asked_for, SH_ENDED_BY_GLOBAL_EXIT, 0);
    struct sh_wait wait = sh_wait_for("shmem_global_exit", SH_WAIT_UNWATCHED);
    while (!sh_area_read(&words->is_written) && sh_now_ns() < deadline_ns)
        sh_tools.runtime->pause(&wait);
    sh_tools.runtime->release_iterations(loop);
}

void sh_profile_finish(struct sh_thread *thread)
{
    if (thread->blocking) /* shmem_finalize, whose wait for the other PEs is over */
        sh_profile_count(thread->blocking, thread);
    sh_gather(0, SH_ENDED_BY_FINALIZE);
    if (current_action().sa_sigaction == on_sigterm)
        signal(SIGTERM, SIG_DFL);
    if (is_terminated)
        end_by_sigterm();
}
