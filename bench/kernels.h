/* The OpenSHMEM kernels. They keep to version 1.4; those that need more are left out of a build
 * with an older library, and so are reported as absent. */
#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

#include "harness.h"

#include <shmem.h>

#define HAVE_TEAMS (SHMEM_MAJOR_VERSION * 100 + SHMEM_MINOR_VERSION >= 105)
/* Some libraries ship sessions before they claim 1.6. */
#ifdef SHMEM_CTX_SESSION_BATCH
#define HAVE_SESSIONS 1
#else
#define HAVE_SESSIONS 0
#endif

extern const struct kernel one_sided_kernels[], collective_kernels[], thread_kernels[];
extern const struct kernel waiting_kernels[], large_block_kernels[], many_target_kernels[];
/* These use shmemx.h, and are built only without STANDARD_OPENSHMEM. */
extern const struct kernel loop_kernels[], background_kernels[];

/* Collective. The other PEs get 0. */
double sum_on_pe_0(double value);
/* Collective. Requires the PEs' tables together to hold what the PEs together have added. */
void require_total(const long *table, size_t words, double contributed);

static inline int random_pe(unsigned long *state)
{
    return (int)(random_word(state, 1UL << 32) * (size_t)processes >> 32);
}

/* Ends the thread that the thread kernels started, if any. */
void stop_second_thread(void);

#endif
