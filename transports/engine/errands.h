/* The end of a round of shmemx_forall: what its iterations wait for, done for all of them at once.
 */
#ifndef SH_TRANSPORTS_ENGINE_ERRANDS_H
#define SH_TRANSPORTS_ENGINE_ERRANDS_H

#include "base/iterations.h"

/* Outside any iteration. Returns when each one that is SH_ON_ERRAND may go on. */
void sh_errands_run(struct sh_iteration_list suspended);

#endif
