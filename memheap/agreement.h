/* One collective call on the heap, whose steps succeed on all PEs or on none. */
#ifndef SH_MEMHEAP_AGREEMENT_H
#define SH_MEMHEAP_AGREEMENT_H

#include "base/diag.h"
#include "base/job.h"

struct sh_agreement {
    const struct sh_job *job;
    const char *routine;
    uint32_t arguments;    /* a digest, which must be the same on every PE */
    bool reports;          /* whether this PE is the first on which the last step failed */
    struct sh_error error; /* why it failed here */
};

static inline uint32_t sh_agreement_digest(size_t offset, size_t size, size_t alignment)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    return (uint32_t)((((offset * odd + size) * odd + alignment) * odd) >> 32);
}

static inline void sh_agreement_begin(struct sh_agreement *call, const struct sh_job *job,
                                      const char *routine, uint32_t arguments)
{
    call->job = job;
    call->routine = routine;
    call->arguments = arguments;
}

/* A barrier. Returns whether the step succeeded on every PE. One word carries it all: the first
 * PE to fail wins the maximum, and without a failure some PE notices any unequal arguments. */
static inline bool sh_agree(struct sh_agreement *call, bool succeeded)
{
    uint64_t failure = succeeded ? 0 : (uint64_t)(call->job->npes - call->job->me);
    uint64_t own = failure << 32 | call->arguments, highest = own;
    call->job->agree_max(call->routine, &highest, 1);
    if ((uint32_t)highest != call->arguments)
        sh_die(call->routine, "the PEs differ in this call or its arguments; every PE must make "
                              "the same allocation calls in the same order");
    call->reports = !succeeded && highest == own;
    return highest >> 32 == 0;
}

/* A barrier that ends the job, with one message, unless the step succeeded on every PE. */
static inline void sh_agree_or_die(struct sh_agreement *call, bool succeeded)
{
    if (sh_agree(call, succeeded))
        return;
    if (call->reports)
        sh_die(call->routine, "%s", call->error.text);
    for (;;) /* the PE that reports never joins this barrier, and ends the job */
        sh_agree(call, true);
}

#endif
