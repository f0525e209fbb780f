/* What the rest of the runtime needs of teams. */
#ifndef SH_RUNTIME_COLL_TEAM_H
#define SH_RUNTIME_COLL_TEAM_H

#include "runtime/pe_set.h"
#include "runtime/state.h"

#include <shmem.h>

/* Bytes of the control segment that teams and collectives need. Untouched pages cost nothing. */
size_t sh_teams_control_bytes(int npes);

/* Collective. `control` is that much zeroed, page-aligned symmetric memory. Transfers work; the
 * heap does not exist yet. `node_shares_control` is the same on all PEs of a node, and says whether
 * each has mapped all the others' control segments. Afterwards sh_world_agree_max works. */
void sh_teams_start(void *control, bool node_shares_control);

/* Collective, once the heap exists: settles SHMEM_TEAM_SHARED, and which users' buffers the
 * collectives may reach directly. The network may have started since sh_teams_start. */
void sh_teams_settle_reachability(void);

/* Local; all PEs have stopped communicating. Teams may be started again. */
void sh_teams_stop(void);

/* See agree_max in base/job.h. Completes no puts. */
void sh_world_agree_max(const char *routine, uint64_t *values, size_t count);

/* The members of a team other than SHMEM_TEAM_INVALID; valid until it is destroyed. */
const struct sh_pe_set *sh_team_members(const char *routine, shmem_team_t team);

#endif
