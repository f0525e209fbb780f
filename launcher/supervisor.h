/* Runs a job on this host, and decides when and how it ends. */
#ifndef SH_LAUNCHER_SUPERVISOR_H
#define SH_LAUNCHER_SUPERVISOR_H

#include "launcher/options.h"

/* Returns oshrun's exit status. Fills in the number of PEs, if the command line left it out. */
int supervise_job(struct options *options);

#endif
