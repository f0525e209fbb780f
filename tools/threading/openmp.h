/* What GCC's and LLVM's OpenMP have in common. Tasks are told apart only roughly: each comes after
 * the creation of all, and a wait for any is taken to be for all that have finished. */
#ifndef SH_TOOLS_THREADING_OPENMP_H
#define SH_TOOLS_THREADING_OPENMP_H

#include "tools/threading/interpose.h"

/* A parallel region has these objects, from some address on. Barriers take turns with two. */
enum { SH_REGION_START, SH_REGION_END, SH_REGION_BARRIERS };

void sh_openmp_task_is_created(void);
void sh_openmp_task_begins(bool has_dependences);
void sh_openmp_task_ends(void);
void sh_openmp_tasks_are_awaited(void);

#endif
