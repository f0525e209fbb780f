/* Names for addresses in this process. Slow; for messages and reports only. */
#ifndef SH_TOOLS_RECORD_SYMBOLS_H
#define SH_TOOLS_RECORD_SYMBOLS_H

#include "tools/record/text.h"

#include <stdint.h>

/* The call that returns to `caller`: "solver.c:88", or without debugging information
 * "solver+0x11c4", which addr2line takes. NULL, the caller of the implicit finalize, is "exit". */
struct sh_text sh_site_text(const void *caller);

/* Adds a line for the function that makes that call, and for each that it is inlined into. Returns
 * whether their callers are of interest: not those of main, or of a library's start of a thread. */
bool sh_add_functions(struct sh_text *text, const void *caller);

/* A code address in a form that means the same on every PE, and back. NULL if it is not loaded. */
uint64_t sh_code_number(const void *address);
const void *sh_code_address(uint64_t number);

/* "table+16" for a global variable, otherwise the address itself. */
struct sh_text sh_address_text(const void *address);

#endif
