#include "runtime/state.h"

#include "base/diag.h"

#include <stdlib.h>

struct sh_state sh_state;

void sh_die_uninitialized(const char *routine)
{
    const char *rank = getenv("PMIX_RANK"); /* all that is known before init */
    if (!rank)
        rank = getenv("PMI_RANK");
    if (rank && !sh_state.job.npes)
        sh_diag_set_pe((int)strtol(rank, NULL, 10));
    if (sh_state.is_forked_child)
        sh_die(routine, "called in a forked child, which is not a PE; call it in the parent");
    if (sh_state.was_finalized)
        sh_die(routine, "called after shmem_finalize; move the call, or guard it with "
                        "shmem_query_initialized");
    sh_die(routine, "called before shmem_init; call shmem_init first");
}
