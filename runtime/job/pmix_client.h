/* The connection to the launcher, through PMIx. Without a launcher the job is one PE. */
#ifndef SH_RUNTIME_JOB_PMIX_CLIENT_H
#define SH_RUNTIME_JOB_PMIX_CLIENT_H

#include "base/job.h"

/* Fills in the job's size, this PE's number, its host and the exchange of names. Each call starts a
 * fresh set of names. */
void sh_pmix_connect(const char *routine, struct sh_job *job);

/* After the last finalize, until the next init. */
void sh_pmix_note_idle(void);

/* A barrier for PEs that are exiting, which needs no transport. It ignores failures. */
void sh_pmix_exit_barrier(void);

/* At process exit only, because PMIx cannot be relied on to connect twice. It tells the launcher
 * that this PE ends in good order. */
void sh_pmix_disconnect(void);

/* Asks the launcher to end every PE, and returns. */
void sh_pmix_abort(int status);

#endif
