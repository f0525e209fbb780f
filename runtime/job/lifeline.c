/* Each PE holds a robust mutex in its control segment, which the kernel marks however the process
 * ends. The PEs of a node watch each other's in a ring. */
#include "runtime/job/lifeline.h"

#include "runtime/job/control.h"
#include "runtime/job/launcher.h"
#include "runtime/transfer.h"

#include <errno.h>

static bool is_needed(void)
{
    return sh_state.job.node_size > 1 && sh_launcher_may_overlook_deaths();
}

void sh_lifeline_prepare(void)
{
    if (!is_needed())
        return;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&sh_control()->lifeline, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

void sh_lifeline_hold(void)
{
    if (is_needed())
        pthread_mutex_lock(&sh_control()->lifeline);
}

void sh_lifeline_check(void)
{
    if (!is_needed())
        return;
    const struct sh_job *job = &sh_state.job;
    int next = job->node_pes[(job->node_rank + 1) % job->node_size];
    pthread_mutex_t *lifeline = sh_pointer(&sh_control()->lifeline, next);
    int outcome = lifeline ? pthread_mutex_trylock(lifeline) : EBUSY;
    if (outcome == 0)
        pthread_mutex_unlock(lifeline);
    if (outcome == EOWNERDEAD)
        sh_die(NULL, "PE %d has ended without finalizing; see the launcher's report of it", next);
}

void sh_lifeline_release(void)
{
    if (is_needed())
        pthread_mutex_unlock(&sh_control()->lifeline);
}
