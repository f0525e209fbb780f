/* Names for addresses in this process. Slow; for messages and reports only. */
#ifndef SH_TOOLS_RECORD_SYMBOLS_H
#define SH_TOOLS_RECORD_SYMBOLS_H

#include "tools/record/text.h"

/* The call that returns to `caller`: "solver.c:88", or without debugging information
 * "solver+0x11c4", which addr2line takes. NULL, the caller of the implicit finalize, is "exit". */
struct sh_text sh_site_text(const void *caller);

/* "table+16" for a global variable, otherwise the address itself. */
struct sh_text sh_address_text(const void *address);

#endif
