/* The profiler's part in each call. */
#ifndef SH_TOOLS_PROFILE_PROFILE_H
#define SH_TOOLS_PROFILE_PROFILE_H

#include "tools/profile/data.h"
#include "tools/record/call.h"
#include "tools/record/threads.h"

void sh_profile_start(struct sh_thread *thread);
void sh_profile_count(const struct sh_call *call, struct sh_thread *thread);
/* An iteration starts. The time so far goes to the call that the thread entered last, so calls that
 * overlap share the time that they took together. */
void sh_profile_interrupt(struct sh_thread *thread);
void sh_profile_switch(bool on);

/* Starts or stops the clock of the time recorded, and returns that time. */
uint64_t sh_profile_run_stopwatch(bool on);

#endif
