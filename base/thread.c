#include "base/thread.h"

#include "base/diag.h"

#include <signal.h>
#include <string.h>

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
