/* Stops the program's threads for good, so that another thread can run its destructors. */
#ifndef SH_RUNTIME_JOB_PROGRAM_THREADS_H
#define SH_RUNTIME_JOB_PROGRAM_THREADS_H

/* Returns when they have stopped, or after a short while. One that has not stops as soon as it
 * safely can. */
void sh_program_threads_halt(void);

#endif
