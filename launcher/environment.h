/* What the command line puts into the PEs' environment. */
#ifndef SH_LAUNCHER_ENVIRONMENT_H
#define SH_LAUNCHER_ENVIRONMENT_H

#include "launcher/options.h"

bool environment_has(const struct words *environment, const char *name);
/* Sets one NAME=VALUE in a list of them. */
void environment_set(struct words *environment, const char *assignment);
/* Sets each NAME=VALUE of `exports`, and each NAME that has a value in oshrun's environment. */
void environment_export(struct words *environment, const struct words *exports);

/* What every PE gets, on whichever host: Symheap's settings, -x, and what the tools need. */
struct words environment_of_job(const struct options *options);

/* Whether the settings in `environment` turn on the checker, the hang timeout or the profiler. */
bool environment_asks_for_tools(const struct words *environment);

/* Without its surrounding blanks, and empty if unset. For the caller to free. */
char *environment_setting(const struct words *environment, const char *name);

#endif
