/* How the checker reports what it finds. */
#ifndef SH_TOOLS_CHECK_MISUSE_H
#define SH_TOOLS_CHECK_MISUSE_H

#include "base/diag.h"
#include "tools/record/call.h"

/* Takes a part of the area. */
void sh_misuse_connect(void);

/* Ends the job with the call, its site and what is wrong. It communicates and may sleep, so the
 * caller holds no lock. */
_Noreturn void sh_misuse(const struct sh_call *call, const char *format, ...) SH_PRINTF(2)
    __attribute__((cold));

#endif
