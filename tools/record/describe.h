/* Calls in words. */
#ifndef SH_TOOLS_RECORD_DESCRIBE_H
#define SH_TOOLS_RECORD_DESCRIBE_H

#include "tools/record/call.h"
#include "tools/record/text.h"

/* "shmem_long_put(dest=table+8, source=0x7ffc5e10, nelems=9, pe=1) at solver.c:12" */
struct sh_text sh_call_text(const struct sh_call *call);

/* What a wait routine waits for: "flag == 1, now 0", or "flags == 1, now [12] = 0". */
struct sh_text sh_condition_text(const struct sh_call *call);

/* "flag", or "byte 8 of the block from solver.c:20". */
struct sh_text sh_object_text(const void *address);

#endif
