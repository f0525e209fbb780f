#include "tools/record/started.h"

#include "base/diag.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *by_handle;
static struct sh_started *newest;

static int compare_handles(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct sh_started *)left)->handle;
    uintptr_t b = (uintptr_t)((const struct sh_started *)right)->handle;
    return (a > b) - (a < b);
}

struct sh_range sh_started_dest(const struct sh_call *call, const struct sh_handle *team)
{
    size_t blocks = call->routine->kind == SH_CALL_ALLTOALL ? (size_t)team->members.size : 1;
    uintptr_t start = (uintptr_t)call->dest;
    return (struct sh_range){start, start + sh_times(blocks, sh_call_bytes(call))};
}

struct sh_range sh_started_source(const struct sh_call *call, const struct sh_handle *team)
{
    if (call->routine->kind == SH_CALL_BROADCAST && call->pe != team->rank)
        return (struct sh_range){0};
    uintptr_t start = (uintptr_t)call->source;
    return (struct sh_range){start, start + sh_range_size(sh_started_dest(call, team))};
}

struct sh_started *sh_started_add(const struct sh_call *call, const struct sh_handle *team,
                                  uint64_t turn)
{
    struct sh_started *started = sh_alloc(1, sizeof *started);
    *started = (struct sh_started){.handle = *call->details->new_request,
                                   .call = *call,
                                   .details = *call->details,
                                   .team = team,
                                   .team_id = team->id,
                                   .turn = turn,
                                   .number = team->requests,
                                   .dest = sh_started_dest(call, team),
                                   .source = sh_started_source(call, team)};
    started->call.details = &started->details;
    pthread_mutex_lock(&lock);
    bool is_kept = tsearch(started, &by_handle, compare_handles);
    started->older = newest;
    if (newest)
        newest->newer = started;
    newest = started;
    pthread_mutex_unlock(&lock);
    if (!is_kept)
        sh_die(call->routine->name, "out of memory for a request; wait for earlier ones first");
    return started;
}

struct sh_started *sh_started_find(shmemx_req_h handle)
{
    pthread_mutex_lock(&lock);
    struct sh_started **node =
        tfind(&(struct sh_started){.handle = handle}, &by_handle, compare_handles);
    struct sh_started *started = node ? *node : NULL;
    pthread_mutex_unlock(&lock);
    return started;
}

void sh_started_remove(shmemx_req_h handle)
{
    struct sh_started *started = sh_started_find(handle);
    if (!started)
        return;
    pthread_mutex_lock(&lock);
    tdelete(started, &by_handle, compare_handles);
    *(started->newer ? &started->newer->older : &newest) = started->older;
    if (started->older)
        started->older->newer = started->newer;
    pthread_mutex_unlock(&lock);
    free(started);
}

void sh_started_clear(void)
{
    pthread_mutex_lock(&lock);
    tdestroy(by_handle, free);
    by_handle = newest = NULL;
    pthread_mutex_unlock(&lock);
}

bool sh_started_has_team(const struct sh_started *started)
{
    return atomic_load(&started->team->live) && started->team->id == started->team_id;
}

static bool uses(const struct sh_started *started, struct sh_range memory, bool or_reads)
{
    return sh_range_size(sh_range_overlap(started->dest, memory)) ||
           (or_reads && sh_range_size(sh_range_overlap(started->source, memory)));
}

bool sh_started_find_user(struct sh_range memory, bool or_reads, size_t most, struct sh_call *user)
{
    pthread_mutex_lock(&lock);
    const struct sh_started *started = newest;
    while (started && !uses(started, memory, or_reads))
        started = --most ? started->older : NULL;
    if (started) {
        *user = started->call;
        user->details = NULL;
    }
    pthread_mutex_unlock(&lock);
    return started;
}
