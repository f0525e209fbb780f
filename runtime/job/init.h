/* Init and finalize, which nest and repeat. */
#ifndef SH_RUNTIME_JOB_INIT_H
#define SH_RUNTIME_JOB_INIT_H

#include <stdbool.h>

/* If `is_profiled`, the inline routines are to call the library. */
void sh_init(const char *routine, bool is_profiled);
void sh_finalize(const char *routine);

#endif
