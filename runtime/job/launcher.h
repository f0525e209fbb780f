/* The connection to the launcher, through PMIx or PMI. Without a launcher the job is one PE. */
#ifndef SH_RUNTIME_JOB_LAUNCHER_H
#define SH_RUNTIME_JOB_LAUNCHER_H

#include "base/job.h"

#include <stdbool.h>

/* Fills in the job's size, this PE's number, its host and the exchange of names. Each call starts a
 * fresh set of names. */
void sh_launcher_connect(const char *routine, struct sh_job *job);

/* Whether the other PEs may be left running when one dies. */
bool sh_launcher_may_overlook_deaths(void);

/* After the last finalize, until the next init. */
void sh_launcher_note_idle(void);

/* As soon as this PE knows of one. */
void sh_launcher_note_global_exit(void);

/* A barrier for the PEs of a global exit, which needs no transport. It ignores failures. */
void sh_launcher_exit_barrier(void);

/* At process exit only, because no launcher can be relied on to connect twice. It tells the
 * launcher that this PE ends in good order. */
void sh_launcher_disconnect(void);

/* Asks the launcher to end every PE, and returns. */
void sh_launcher_abort(int status);

#endif
