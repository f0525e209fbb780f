/* Going from one stack to another, on x86-64 and aarch64.
 *
 * libc has nothing fast enough for a switch at every get: docs/architecture.md has the times. */
#ifndef SH_BASE_STACK_SWITCH_H
#define SH_BASE_STACK_SWITCH_H

#include "base/cpu.h"

/* False on other processors, and where a shadow stack would forbid it. */
bool sh_stack_switch_works(void);

/* Returns the stack pointer at which `entry(argument)` starts. `top` is a multiple of 16. */
void *sh_stack_prepare(void *top, void (*entry)(void *), void *argument);

/* Returns when some other stack switches to `*saved`. */
SH_HIDDEN void sh_stack_switch(void **saved, void *next);

#endif
