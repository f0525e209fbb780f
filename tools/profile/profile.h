/* The profiler. */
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

/* This PE's counts since the process began, for the caller to free. No thread is in the library.
 * The time until the next call is not recorded. */
struct sh_pe_profile *sh_profile_snapshot(void);

/* Takes a part of the area. */
void sh_profile_connect(void);

/* After init: stops the job now if PE 0 will not be able to write the profile. */
void sh_profile_choose_path(void);

/* Collective, on the thread that finalizes or exits. */
void sh_profile_finish(struct sh_thread *thread);

#endif
