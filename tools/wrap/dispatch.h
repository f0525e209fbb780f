/* The one place that hands a call to each tool. */
#ifndef SH_TOOLS_WRAP_DISPATCH_H
#define SH_TOOLS_WRAP_DISPATCH_H

#include "tools/record/call.h"
#include "tools/record/threads.h"

/* Finds the real routine and runs the tools. Returns NULL if they ignore this call. */
struct sh_thread *sh_dispatch_begin(struct sh_call *call);
/* `thread` may be NULL. */
void sh_dispatch_end(const struct sh_call *call, struct sh_thread *thread, struct sh_result result);

#endif
