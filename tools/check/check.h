/* The checker. Each function returns only if it finds nothing wrong. */
#ifndef SH_TOOLS_CHECK_CHECK_H
#define SH_TOOLS_CHECK_CHECK_H

#include "tools/record/call.h"
#include "tools/record/threads.h"

/* After init, taking a part of the area, and after the last finalize. */
void sh_check_connect(void);
void sh_check_disconnect(void);

/* Before a put, a get or an atomic. */
void sh_check_transfer(const struct sh_call *call);

/* Around any other call. */
void sh_check_before(const struct sh_call *call, const struct sh_thread *thread);
void sh_check_after(const struct sh_call *call, const struct sh_thread *thread);

/* After every call; see pending.h. */
void sh_check_announced_puts(const struct sh_routine *routine);

#endif
