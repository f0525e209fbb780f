/* Stops the program's main thread for good, so that another thread can run its destructors. */
#ifndef SH_RUNTIME_JOB_MAIN_THREAD_H
#define SH_RUNTIME_JOB_MAIN_THREAD_H

/* Returns within about 200 ms, also if the thread was never in a place where it could be stopped.
 */
void sh_main_thread_halt(void);

#endif
