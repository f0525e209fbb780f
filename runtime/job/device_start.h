/* Turning a PE to its GPU, at the first call that needs it. */
#ifndef SH_RUNTIME_JOB_DEVICE_START_H
#define SH_RUNTIME_JOB_DEVICE_START_H

#include "base/diag.h"

/* Local. */
bool sh_start_device(struct sh_error *error);

/* Collective; ends with a barrier. NULL on every PE, with one message, if any cannot have it. */
void *sh_allocate_on_device(const char *routine, size_t size);

#endif
