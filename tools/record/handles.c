#include "tools/record/handles.h"

#include "tools/record/hash.h"
#include "tools/record/job.h"

#include <pthread.h>

enum { BUCKETS = 1024, WORLD_ID = 1, SHARED_ID = 2, ACTIVE_SET_ID = 3, LARGEST_LOG_STRIDE = 30 };

/* Lists grow only at their heads, so readers need no lock. */
static _Atomic(struct sh_handle *) buckets[BUCKETS], first;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Atomic(struct sh_handle *) *bucket_of(uint64_t key)
{
    return &buckets[sh_hash_mix(0, key) % BUCKETS];
}

static struct sh_handle *find(enum sh_handle_kind kind, uint64_t key)
{
    struct sh_handle *handle = atomic_load(bucket_of(key));
    while (handle && (handle->key != key || handle->kind != kind))
        handle = handle->next_in_bucket;
    return handle;
}

/* The caller holds the lock. */
static struct sh_handle *find_or_add(enum sh_handle_kind kind, uint64_t key)
{
    struct sh_handle *handle = find(kind, key);
    if (handle)
        return handle;
    handle = sh_alloc(1, sizeof *handle);
    handle->key = key;
    handle->kind = kind;
    static unsigned counts[SH_HANDLE_ACTIVE_SET + 1];
    handle->number = counts[kind]++;
    handle->next_in_bucket = atomic_load(bucket_of(key));
    handle->next = atomic_load(&first);
    atomic_store(bucket_of(key), handle);
    atomic_store(&first, handle);
    return handle;
}

struct sh_handle *sh_handles_context(shmem_ctx_t ctx)
{
    return find(SH_HANDLE_CONTEXT, (uintptr_t)ctx);
}

struct sh_handle *sh_handles_team(shmem_team_t team)
{
    return find(SH_HANDLE_TEAM, (uintptr_t)team);
}

struct sh_handle *sh_handles_first(void)
{
    return atomic_load(&first);
}

int sh_rank_in(const struct sh_pe_set *set, int pe)
{
    if (!set->list && set->stride) {
        int rank = (pe - set->start) / set->stride;
        return sh_pe_set_at(set, rank) == pe ? rank : -1;
    }
    for (int rank = 0; rank < set->size; rank++) {
        if (sh_pe_set_at(set, rank) == pe)
            return rank;
    }
    return -1;
}

static uint64_t id_of(uint64_t origin, const struct sh_pe_set *members)
{
    uint64_t id = sh_hash_mix(origin, (uint64_t)sh_pe_set_at(members, 0));
    id = sh_hash_mix(id, (uint64_t)sh_pe_set_at(members, 1));
    return sh_hash_mix(id, (uint64_t)members->size);
}

static struct sh_handle *add_group(enum sh_handle_kind kind, uint64_t key, uint64_t origin,
                                   const struct sh_pe_set *members)
{
    pthread_mutex_lock(&lock);
    struct sh_handle *group = find_or_add(kind, key);
    if (!atomic_load(&group->live)) {
        group->members = *members;
        group->rank = sh_rank_in(members, sh_tools.me);
        atomic_store(&group->id, id_of(origin, members));
        atomic_store(&group->turns, 0);
        atomic_store(&group->requests, 0);
        atomic_store(&group->agreed_requests, 0);
        atomic_store(&group->live, true);
    }
    pthread_mutex_unlock(&lock);
    return group;
}

const struct sh_pe_set *sh_members_of(shmem_team_t team)
{
    return sh_tools.runtime->team_members("libshmem-tools", team);
}

void sh_handles_add_team(shmem_team_t team, shmem_team_t parent, int axis)
{
    const struct sh_handle *from = sh_handles_team(parent);
    if (team != SHMEM_TEAM_INVALID && from)
        add_group(SH_HANDLE_TEAM, (uintptr_t)team,
                  sh_hash_mix(sh_hash_mix(from->id, from->turns), (uint64_t)axis),
                  sh_members_of(team))
            ->is_of_shared_team = from->is_of_shared_team;
}

static void add_context(shmem_ctx_t ctx, shmem_team_t team, const struct sh_pe_set *members)
{
    pthread_mutex_lock(&lock);
    struct sh_handle *context = find_or_add(SH_HANDLE_CONTEXT, (uintptr_t)ctx);
    context->members = *members;
    context->team = team;
    const struct sh_handle *group = sh_handles_team(team);
    context->is_of_shared_team = group && group->is_of_shared_team;
    atomic_store(&context->live, true);
    pthread_mutex_unlock(&lock);
}

void sh_handles_add_context(shmem_ctx_t ctx, shmem_team_t team)
{
    add_context(ctx, team, sh_members_of(team));
}

static struct sh_handle *active_set(const struct sh_details *set)
{
    long shift = set->size == 1 ? 0 : set->stride;
    if (set->start < 0 || shift < 0 || shift > LARGEST_LOG_STRIDE || set->size < 1 ||
        set->start + ((set->size - 1) << shift) >= sh_tools.npes)
        return NULL;
    struct sh_pe_set members = {(int)set->start, 1 << shift, (int)set->size, NULL};
    if (sh_rank_in(&members, sh_tools.me) < 0)
        return NULL;
    return add_group(SH_HANDLE_ACTIVE_SET, id_of(ACTIVE_SET_ID, &members), ACTIVE_SET_ID, &members);
}

struct sh_handle *sh_handles_group_of(const struct sh_call *call)
{
    if (call->routine->kind == SH_CALL_ALLOCATE && !call->source && !sh_call_allocates(call))
        return NULL;
    if (call->details->psync_length)
        return active_set(call->details);
    struct sh_handle *team = sh_handles_team(call->details->team);
    return team && atomic_load(&team->live) ? team : NULL;
}

int sh_handles_target_of(const struct sh_call *call)
{
    if (call->ctx == SHMEM_CTX_DEFAULT)
        return call->pe >= 0 && call->pe < sh_tools.npes ? call->pe : -1;
    const struct sh_handle *context = sh_handles_context(call->ctx);
    return context && atomic_load(&context->live) ? sh_pe_set_at(&context->members, call->pe) : -1;
}

/* The caller holds the lock. */
static void destroy(struct sh_handle *handle, const void *caller)
{
    if (!handle || !atomic_load(&handle->live))
        return;
    handle->destroyed_at = caller;
    atomic_store(&handle->live, false);
}

void sh_handles_destroy_context(shmem_ctx_t ctx, const void *caller)
{
    if (ctx == SHMEM_CTX_DEFAULT)
        return;
    pthread_mutex_lock(&lock);
    destroy(sh_handles_context(ctx), caller);
    pthread_mutex_unlock(&lock);
}

void sh_handles_destroy_team(shmem_team_t team, const void *caller)
{
    if (team == SHMEM_TEAM_WORLD || team == SHMEM_TEAM_SHARED)
        return;
    pthread_mutex_lock(&lock);
    destroy(sh_handles_team(team), caller);
    for (struct sh_handle *handle = sh_handles_first(); handle; handle = handle->next) {
        if (handle->kind == SH_HANDLE_CONTEXT && handle->team == team)
            destroy(handle, caller);
    }
    pthread_mutex_unlock(&lock);
}

void sh_handles_start(const struct sh_pe_set *world, const struct sh_pe_set *shared)
{
    add_group(SH_HANDLE_TEAM, (uintptr_t)SHMEM_TEAM_WORLD, WORLD_ID, world);
    add_group(SH_HANDLE_TEAM, (uintptr_t)SHMEM_TEAM_SHARED, SHARED_ID, shared)->is_of_shared_team =
        true;
    add_context(SHMEM_CTX_DEFAULT, SHMEM_TEAM_WORLD, world);
}

void sh_handles_stop(void)
{
    pthread_mutex_lock(&lock);
    for (struct sh_handle *handle = sh_handles_first(); handle; handle = handle->next)
        destroy(handle, NULL);
    pthread_mutex_unlock(&lock);
}
