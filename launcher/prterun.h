/* Jobs of several hosts, which prterun runs. */
#ifndef SH_LAUNCHER_PRTERUN_H
#define SH_LAUNCHER_PRTERUN_H

#include "launcher/options.h"

/* Replaces this process with prterun, unless the job is one that oshrun runs itself. */
void hand_over_if_needed(const struct options *options);

#endif
