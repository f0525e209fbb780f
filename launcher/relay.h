/* Runs prterun as a child, for a job of several hosts that has a time limit or styled output. */
#ifndef SH_LAUNCHER_RELAY_H
#define SH_LAUNCHER_RELAY_H

#include "launcher/options.h"

/* Returns in a new process only, which is to become prterun. `npes` is 0 if it is not known. */
void relay_start(const struct options *options, int npes);

#endif
