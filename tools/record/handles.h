/* The teams, contexts and active sets that this PE has used, the destroyed ones too. */
#ifndef SH_TOOLS_RECORD_HANDLES_H
#define SH_TOOLS_RECORD_HANDLES_H

#include "runtime/pe_set.h"
#include "runtime/state.h"
#include "tools/record/call.h"

enum sh_handle_kind { SH_HANDLE_CONTEXT, SH_HANDLE_TEAM, SH_HANDLE_ACTIVE_SET };

/* A record is never freed. It is used again when the library hands out the same handle again. */
struct sh_handle {
    uint64_t key;
    enum sh_handle_kind kind;
    atomic_bool live;
    const void *destroyed_at; /* NULL if by finalize */
    struct sh_pe_set members;
    unsigned number;        /* of the record, among this PE's of its kind */
    bool is_of_shared_team; /* descends from SHMEM_TEAM_SHARED, whose atomics are a domain apart */

    /* A team or an active set: a group. */
    _Atomic uint64_t id;    /* the same on all members */
    _Atomic uint64_t turns; /* collectives that this PE has entered */
    int rank;
    /* Non-blocking collectives: those started, and those that the checker has passed. */
    _Atomic uint32_t requests, agreed_requests;

    /* A context. */
    _Atomic(shmem_team_t) team;

    _Atomic(void *) checker_data; /* starts as NULL, and only the checker touches it */

    struct sh_handle *next_in_bucket, *next;
};

/* Adds the predefined teams, which have these members, and the default context. */
void sh_handles_start(const struct sh_pe_set *world, const struct sh_pe_set *shared);
void sh_handles_stop(void);

/* NULL if there never was such a handle. These take no lock. */
struct sh_handle *sh_handles_context(shmem_ctx_t ctx);
struct sh_handle *sh_handles_team(shmem_team_t team);
struct sh_handle *sh_handles_first(void);

/* The PEs with which a collective call synchronises. NULL if none, or if its arguments are bad. */
struct sh_handle *sh_handles_group_of(const struct sh_call *call);

/* The world PE that a transfer goes to, or -1. */
int sh_handles_target_of(const struct sh_call *call);

void sh_handles_add_context(shmem_ctx_t ctx, shmem_team_t team);
void sh_handles_add_team(shmem_team_t team, shmem_team_t parent, int axis);
void sh_handles_destroy_context(shmem_ctx_t ctx, const void *caller);
void sh_handles_destroy_team(shmem_team_t team, const void *caller);

/* Asks the runtime, which dies if the team is not live. So the caller holds no lock. */
const struct sh_pe_set *sh_members_of(shmem_team_t team);

/* The index of a world PE in a set, or -1. */
int sh_rank_in(const struct sh_pe_set *set, int pe);

#endif
