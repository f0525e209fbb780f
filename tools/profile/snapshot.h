/* This PE's profile, from the counters of all its threads. */
#ifndef SH_TOOLS_PROFILE_SNAPSHOT_H
#define SH_TOOLS_PROFILE_SNAPSHOT_H

#include "tools/profile/data.h"

/* The counts since the process began, with the calls under way, for the caller to free. The time
 * until the next init is not recorded. */
struct sh_pe_profile *sh_profile_snapshot(void);

#endif
