/* Runs prterun as a child, for a job of several hosts that asks for more than it does well:
 * a time limit, styled output or a working directory. */
#ifndef SH_LAUNCHER_RELAY_H
#define SH_LAUNCHER_RELAY_H

#include "launcher/options.h"

bool relay_is_needed(const struct options *options);

/* Returns in a new process only, which is to become prterun. `npes` is 0 if it is not known. */
void relay_start(const struct options *options, int npes);

#endif
