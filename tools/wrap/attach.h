/* Starting and stopping the tools with libshmem, which is given three upcalls:
 *
 * - sh_call_site, from sh_die on any thread, under any lock of the runtime's. It takes only the
 *   lock of the symbol tables, and does not communicate.
 * - begin_implicit_finalize, on a thread that exits without finalizing. It takes the lock of that
 *   thread's record, and does not communicate.
 * - disconnect, in the last finalize or at exit. It joins the watch thread, communicates to gather
 *   the profile, and may die. The runtime must hold no lock that a transfer needs. */
#ifndef SH_TOOLS_WRAP_ATTACH_H
#define SH_TOOLS_WRAP_ATTACH_H

#include <stdbool.h>

/* Around each init. The first returns whether any tool is on; only then is the second called. */
bool sh_attach_before_init(void);
void sh_attach_after_init(void);

/* Returns the status to end with. */
int sh_attach_before_global_exit(int status);

#endif
