/* The non-blocking puts of one context that no quiet has completed, whose sources must not change.
 */
#ifndef SH_TOOLS_CHECK_PENDING_H
#define SH_TOOLS_CHECK_PENDING_H

#include "tools/record/call.h"
#include "tools/record/handles.h"

void sh_pending_add(struct sh_handle *context, const struct sh_call *call);

/* Checks and drops the puts to the PEs listed, or with NULL all of them. */
void sh_pending_complete(struct sh_handle *context, const int *pes, size_t pe_count);

/* A put with a signal, or with a fence behind it, is announced: its target can learn of its
 * arrival, and answer. So it is checked and dropped before the next call that could bring that
 * answer, and after it, as the call may have begun in another thread before the put. */
extern SH_HIDDEN _Atomic uint64_t sh_pending_await_answers;
void sh_pending_fence(struct sh_handle *context);
void sh_pending_complete_announced(void);

/* Drops them unchecked. */
void sh_pending_forget(struct sh_handle *context);

#endif
