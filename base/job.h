/* The job as the lower layers see it. The runtime fills this in, so they need not know the
 * launcher. */
#ifndef SH_BASE_JOB_H
#define SH_BASE_JOB_H

#include <stddef.h>
#include <stdint.h>

#define SH_AGREE_MAX_VALUES 6

/* A PE stays connected to PMIx until it exits, in case it inits again. So that oshrun does not take
 * an _exit after finalize for desertion, a PE of its jobs publishes this flag as it changes. */
#define SH_OSHRUN_JOB_PREFIX "oshrun"
#define SH_OSHRUN_IDLE_KEY "symheap.idle"

struct sh_job {
    int me;
    int npes;

    /* The PEs that may share memory with this one, itself included, in rising order. */
    const int *node_pes;
    int node_size;
    int node_rank;

    /* Likewise the PEs on this host, which are more under SYMHEAP_PES_PER_NODE. */
    const int *host_pes;
    int host_size;
    int host_rank;

    /* Upcalls. Each may block and may end the job, so locks are as for base/upcalls.h. All but the
     * last ask the launcher; that one waits as base/wait.h does, and so serves the network. */

    /* Publishes each name at most once between an init and its finalize. Names are short. */
    void (*publish)(const char *name, const void *bytes, size_t size);
    /* Collective over the job. Afterwards all that was published before it can be looked up. */
    void (*exchange)(void);
    /* The same among the PEs of this host. Every PE of the job calls it, even one that is alone on
     * its host, because some launchers have only a barrier of the whole job. */
    void (*exchange_on_host)(void);
    /* A copy for the caller to free. Dies if `pe` did not publish `name`. Any thread may call it,
     * and the target need not take part. Across hosts, only names published before this PE's first
     * lookup at `pe` are certain to be found: launchers cache a remote PE's names as a whole. */
    void *(*lookup)(int pe, const char *name, size_t *size);

    /* A barrier over the job that leaves each value at its maximum over all PEs. `count` runs from
     * 0 to SH_AGREE_MAX_VALUES. Usable once the collectives have started, before the heap does. */
    void (*agree_max)(const char *routine, uint64_t *values, size_t count);
};

#endif
