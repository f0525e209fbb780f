/* The program's call stacks. Equal ones are one record, which lasts as long as the process. */
#ifndef SH_TOOLS_RECORD_STACKS_H
#define SH_TOOLS_RECORD_STACKS_H

#include "tools/record/text.h"

enum { SH_STACK_FRAMES = 8 };

struct sh_stack {
    const void *frames[SH_STACK_FRAMES]; /* return addresses, the innermost first, then NULL */
};

/* From the call on this thread's stack that returns to `caller`, outwards. */
const struct sh_stack *sh_stack_from(const void *caller);

/* A line for each function, inlined ones too, such as "in solve at cg.c:40". Empty if there is
 * only one, which the call's site names already, or if `stack` is NULL. */
struct sh_text sh_stack_text(const struct sh_stack *stack);

#endif
