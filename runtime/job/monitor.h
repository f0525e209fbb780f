/* The thread that acts for a PE whatever its program is doing: it obeys shmem_global_exit, applies
 * the updates that a batch session has held back, and makes dense memory huge. */
#ifndef SH_RUNTIME_JOB_MONITOR_H
#define SH_RUNTIME_JOB_MONITOR_H

void sh_monitor_start(void);
void sh_monitor_stop(void);

/* Has this PE's monitor look every 50 ms until it stops, for the updates that sessions hold. */
void sh_monitor_hasten(void);

/* Has it look soon, if there is a new large block that the program may be about to fill. */
void sh_monitor_note_allocation(void);

#endif
