/* What the command line asks of the PEs' placement, in the terms of Open MPI's launchers. */
#ifndef SH_LAUNCHER_POLICY_H
#define SH_LAUNCHER_POLICY_H

#include "launcher/support.h"

/* The parts of a host, from the smallest. */
enum level {
    LEVEL_HWTHREAD,
    LEVEL_CORE,
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_NUMA,
    LEVEL_PACKAGE,
    LEVEL_HOST
};

enum map_choice {
    MAP_DEFAULT,
    MAP_SLOT,
    MAP_LEVEL,   /* in turn to each part of `map_level`, or `pes_per_part` to each */
    MAP_PRTERUN, /* any other, such as seq: prterun judges it */
};

enum bind_choice { BIND_DEFAULT, BIND_AUTO, BIND_NONE, BIND_LEVEL };

enum rank_choice { RANK_DEFAULT, RANK_SLOT, RANK_NODE, RANK_FILL, RANK_SPAN };

struct policy {
    enum map_choice map;
    enum level map_level;
    int pes_per_part; /* ppr's, or 0 */
    int cpus_per_pe;  /* or 0 */
    bool cpus_are_hwthreads;
    bool spans_hosts;
    bool allows_oversubscription, forbids_oversubscription;
    const char *map_text;       /* as given, or NULL */
    struct words prterun_words; /* the policy and the modifiers that are left to prterun */

    enum bind_choice bind;
    enum level bind_level;
    bool binding_is_implied; /* by --map-by alone */
    bool may_overload;       /* PEs may share a core */

    enum rank_choice rank;
};

/* A mistake in --bind-to ends oshrun. */
void policy_take_map_by(struct policy *policy, const char *text);
void policy_take_bind_to(struct policy *policy, const char *text);
void policy_take_rank_by(struct policy *policy, const char *text);

/* Once all options are read: fills in what each implies, and warns of those that conflict. */
void policy_settle(struct policy *policy);

/* Whether --map-by has "nolocal". */
bool policy_spares_this_host(const struct policy *policy);

/* As prterun spells them. */
const char *policy_level_name(enum level level);
const char *policy_rank_name(enum rank_choice rank);

#endif
