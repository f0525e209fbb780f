/* The periodic check of every port for dead peers, lack of memory and idle buffers. */
#ifndef SH_TRANSPORTS_ENGINE_WATCHDOG_H
#define SH_TRANSPORTS_ENGINE_WATCHDOG_H

/* The finest step of the peer timeout. A buffer that is idle for two checks is freed. */
enum { SH_WATCHDOG_PERIOD_NS = 250000000 };

/* Takes each port's lock in turn. A failure is left on record, as fatal.h has it. */
void sh_watchdog_check(void);

#endif
