/* The checker. Each function returns only if it finds nothing wrong. */
#ifndef SH_TOOLS_CHECK_CHECK_H
#define SH_TOOLS_CHECK_CHECK_H

#include "base/diag.h"
#include "tools/record/call.h"

/* Before a put, a get or an atomic. */
void sh_check_transfer(const struct sh_call *call, struct sh_thread *thread);

/* Around any other call. */
void sh_check_before(const struct sh_call *call, struct sh_thread *thread);
void sh_check_after(const struct sh_call *call, struct sh_thread *thread);

/* Around a collective with a group. Its members must be calling the same thing. */
void sh_check_collective_before(const struct sh_call *call, struct sh_thread *thread);
void sh_check_collective_after(const struct sh_call *call, const struct sh_thread *thread);

/* Ends the job with the call, its site and what is wrong. */
_Noreturn void sh_misuse(const struct sh_call *call, const char *format, ...) SH_PRINTF(2)
    __attribute__((cold));

#endif
