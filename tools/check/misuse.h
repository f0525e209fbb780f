/* The checker's findings. Reporting communicates and may sleep, so the caller holds no lock that
 * the watch thread takes. */
#ifndef SH_TOOLS_CHECK_MISUSE_H
#define SH_TOOLS_CHECK_MISUSE_H

#include "base/diag.h"
#include "tools/record/blocks.h"
#include "tools/record/call.h"

/* Ends the job with the call, its stack and what is wrong. */
_Noreturn void sh_misuse(const struct sh_call *call, const char *format, ...) SH_PRINTF(2)
    __attribute__((cold));

/* The same for a call that can be made all the same, so with SYMHEAP_KEEP_GOING it returns. `block`
 * is the one that it concerns, or NULL. */
void sh_lapse(const struct sh_call *call, const struct sh_block *block, const char *format, ...)
    SH_PRINTF(3) __attribute__((cold));

#endif
