/* The race detector. docs/races.md has its model, and docs/architecture.md its parts. */
#ifndef SH_TOOLS_RACE_RACE_H
#define SH_TOOLS_RACE_RACE_H

#include "tools/record/call.h"
#include "tools/record/threads.h"

/* Once, before the first init. It may die. */
void sh_race_prepare(void);

/* After init: taking a part of the area, and then beginning to check. */
void sh_race_connect(void);
void sh_race_start(void);

/* On a thread that is about to exit, to check what it has done. */
void sh_race_before_exit(void);

/* Once every PE has finalized or exited. */
void sh_race_disconnect(void);

/* Around a put, a get or an atomic. */
void sh_race_before_transfer(const struct sh_call *call);
void sh_race_after_transfer(const struct sh_call *call);

/* Around any other call. */
void sh_race_before(const struct sh_call *call, const struct sh_thread *thread);
void sh_race_after(const struct sh_call *call, const struct sh_thread *thread, const void *result);

#endif
