/* The profile's start, and each way in which a job ends with one. */
#ifndef SH_TOOLS_PROFILE_ENDINGS_H
#define SH_TOOLS_PROFILE_ENDINGS_H

#include "tools/record/threads.h"

/* Takes a part of the area. */
void sh_profile_connect(void);

/* After init. It handles SIGTERM, unless the program does, and may die of a bad path. */
void sh_profile_begin(void);

/* Collective, on the thread that finalizes or exits, once the watch thread has stopped. */
void sh_profile_finish(struct sh_thread *thread);

/* The watch thread's hooks. They do nothing unless the profiler is on. */
void sh_profile_serve(void);
void sh_profile_write_after_hang(void);

/* Returns when the profile is written, or has been waited for long enough. */
void sh_profile_write_before_global_exit(void);

#endif
