/* How teams are numbered. */
#ifndef SH_RUNTIME_COLL_TEAM_INDEX_H
#define SH_RUNTIME_COLL_TEAM_INDEX_H

#include "runtime/coll/pool.h"

enum { SH_TEAM_WORLD, SH_TEAM_SHARED, SH_FIRST_SPLIT_TEAM };
enum { SH_SPLIT_TEAMS = SH_POOL_MAX_SLOTS, SH_TEAMS = SH_FIRST_SPLIT_TEAM + SH_SPLIT_TEAMS };

#endif
