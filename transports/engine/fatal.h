/* Ending the job from within the engine. sh_die's hooks may communicate, run the program's exit
 * handlers or park the thread, so it must not be called under a lock. A thread that finds a failure
 * holds a port's, and may be polling from within a wait that holds others. So it only records the
 * failure, and the progress thread, which holds none between its passes, dies of it. */
#ifndef SH_TRANSPORTS_ENGINE_FATAL_H
#define SH_TRANSPORTS_ENGINE_FATAL_H

#include "base/diag.h"

/* Records sh_die's message, unless there is one already, and wakes the progress thread. Takes no
 * lock. The caller goes on, and must leave its port fit for use. */
void sh_network_die_later(const char *format, ...) SH_PRINTF(1) __attribute__((cold));

/* Dies if a failure is on record. No lock may be held. */
void sh_network_die_if_failed(void);

#endif
