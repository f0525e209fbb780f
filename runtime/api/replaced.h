/* Whether a profiler has replaced a routine that shmem.h has inline. */
#ifndef SH_RUNTIME_API_REPLACED_H
#define SH_RUNTIME_API_REPLACED_H

#include <stdbool.h>

bool sh_is_inline_routine_replaced(void);

#endif
