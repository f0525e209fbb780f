/* Says the placement options as prterun takes them, to the same effect as on one host. */
#ifndef SH_LAUNCHER_PRTERUN_PLACEMENT_H
#define SH_LAUNCHER_PRTERUN_PLACEMENT_H

#include "launcher/options.h"

/* May change the hosts' slots and fill in -np. Warns of what cannot be done across hosts. */
void prterun_add_placement(struct words *command, struct options *options);

/* How many PEs prterun will start, or 0 if that depends on what only it knows. */
int prterun_count_pes(const struct options *options);

#endif
