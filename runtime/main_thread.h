/* Stops the program's main thread for good, so that another thread can run its destructors. */
#ifndef SH_RUNTIME_MAIN_THREAD_H
#define SH_RUNTIME_MAIN_THREAD_H

/* Returns within about 200 ms, even if the thread blocks signals and so goes on. */
void sh_main_thread_halt(void);

#endif
