/* The timeline, in the trace event format that Perfetto opens. */
#ifndef SH_TOOLS_PROFILE_TRACE_H
#define SH_TOOLS_PROFILE_TRACE_H

#include "tools/profile/data.h"

#include <stdio.h>

void sh_profile_print_trace(FILE *file, const struct sh_job_profile *job);

#endif
