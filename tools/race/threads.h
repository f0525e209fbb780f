/* Synchronisation among the threads of a PE, as the interposers of the threading libraries see it.
 * These may be called at any time, and do nothing outside init and finalize or within the library.
 */
#ifndef SH_TOOLS_RACE_THREADS_H
#define SH_TOOLS_RACE_THREADS_H

#include "tools/race/agents.h"

/* An object is any address. Beyond some thousands they share clocks, which can only hide a race.
 */
void sh_race_give(const volatile void *object);
void sh_race_take(const volatile void *object);

/* Whether a thread that this one starts now would be the library's. */
bool sh_race_is_within_library(void);
/* Tells the detector that this thread is. */
void sh_race_disregard_thread(void);

/* The detector ignores a thread while it is in a signal handler. Returns whether it was. */
bool sh_race_set_in_handler(bool is_in_handler);

/* For the detector itself. */

void sh_race_threads_prepare(void);
void sh_race_threads_listen(bool on);

/* The agent of a program's thread that is outside the library, which it enters; or NULL. */
struct sh_agent *sh_race_enter(void);
void sh_race_leave(void);

/* For an agent whose streams are closed. */
void sh_race_take_for(struct sh_agent *agent, const volatile void *object);

#endif
