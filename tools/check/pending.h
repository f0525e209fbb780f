/* The non-blocking puts of one context that no quiet has completed, whose sources must not change.
 */
#ifndef SH_TOOLS_CHECK_PENDING_H
#define SH_TOOLS_CHECK_PENDING_H

#include "tools/record/call.h"
#include "tools/record/handles.h"

void sh_pending_add(struct sh_handle *context, const struct sh_call *call);

/* Checks and drops the puts to the PEs listed, or with NULL all of them. */
void sh_pending_complete(struct sh_handle *context, const int *pes, size_t pe_count);

/* Drops them unchecked. */
void sh_pending_forget(struct sh_handle *context);

#endif
