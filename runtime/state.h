/* The running job, as every part of the runtime sees it. */
#ifndef SH_RUNTIME_STATE_H
#define SH_RUNTIME_STATE_H

#include "base/cpu.h"
#include "base/job.h"
#include "memheap/heap.h"

#include <stdbool.h>

struct sh_state {
    struct sh_job job;
    atomic_int open_inits; /* inits not yet matched by a finalize */
    bool was_finalized;    /* tells "before init" from "after finalize" in messages */
    bool networked;        /* some segment of some PE is reached through a transport */
    bool partly_mapped;    /* some neighbour is reached both directly and through the transport */
    bool is_forked_child;
    atomic_bool uses_threads; /* the program asked for thread support, or about it */
    struct sh_heap heap;      /* shmem_malloc's */
};

extern SH_HIDDEN struct sh_state sh_state;

_Noreturn void sh_die_uninitialized(const char *routine) __attribute__((cold));

SH_INLINE void sh_require_init(const char *routine)
{
    if (SH_UNLIKELY(atomic_load_explicit(&sh_state.open_inits, memory_order_relaxed) == 0))
        sh_die_uninitialized(routine);
}

/* The PE's number and the job's size stay true after finalize, where programs often print them. */
SH_INLINE const struct sh_job *sh_job_once_started(const char *routine)
{
    if (SH_UNLIKELY(!sh_state.job.npes))
        sh_die_uninitialized(routine);
    return &sh_state.job;
}

#endif
