#include "base/thread.h"

#include "base/diag.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

pthread_t sh_thread_start(const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (failure)
        sh_die(NULL, "cannot start the %s thread: %s; raise ulimit -u or ulimit -v", name,
               strerror(failure));
    pthread_setname_np(thread, name);
    return thread;
}

pid_t sh_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

void sh_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool sh_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t until_ns)
{
    enum { NS_PER_SECOND = 1000000000 };
    struct timespec until = {(time_t)(until_ns / NS_PER_SECOND), (long)(until_ns % NS_PER_SECOND)};
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    int failure = pthread_cond_timedwait(condition, lock, &until);
    pthread_setcancelstate(cancellation, NULL);
    return !failure;
}
