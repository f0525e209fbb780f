/* Jobs of several hosts, which prterun runs. */
#ifndef SH_LAUNCHER_PRTERUN_H
#define SH_LAUNCHER_PRTERUN_H

#include "launcher/options.h"

/* Runs prterun and does not return, unless the job is one that oshrun runs itself. */
void hand_over_if_needed(struct options *options);

#endif
