/* Which PEs share a node. */
#ifndef SH_RUNTIME_COLL_PLACEMENT_H
#define SH_RUNTIME_COLL_PLACEMENT_H

#include "runtime/coll/scratch.h"

#include <stdbool.h>

/* Collective. `table` is symmetric, with an entry for each PE; `scratch` is only borrowed. PEs that
 * do not share their control segments count as a node each. */
void sh_placement_learn(int *table, struct sh_scratch *scratch, bool node_shares_control);

bool sh_job_is_one_node(void);

/* The lowest PE of that PE's node. */
int sh_node_of(int pe);

#endif
