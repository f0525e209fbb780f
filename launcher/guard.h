/* oshrun is two processes, so that whichever is killed, the other is there to end the job: the
 * guard, which the user started, and its child the supervisor, which is the PEs' parent. Both
 * adopt orphans, so nothing that a PE starts can outlive the job. */
#ifndef SH_LAUNCHER_GUARD_H
#define SH_LAUNCHER_GUARD_H

#include <signal.h>
#include <stdbool.h>

/* What the supervisor receives if the guard dies. */
#define SIGNAL_GUARD_DIED SIGRTMIN

/* What the supervisor starts. prterun signals and ends its PEs itself. */
enum guarded { GUARD_PES, GUARD_PRTERUN };

/* Returns in the supervisor only, with `watched` blocked. The guard passes signals on to it, and
 * exits with its status. */
void guard_start(sigset_t *watched, enum guarded guarded);

/* Whether a watched signal asks to end the job, rather than just to be forwarded. */
bool signal_ends_job(int signal);

/* Whether the terminal sent it, in which case every process of the job has it already. */
bool signal_is_from_keyboard(int signal, int code);

/* Kills and reaps all that descends from the calling process. */
void kill_descendants(void);

#endif
