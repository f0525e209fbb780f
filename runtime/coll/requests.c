#include "runtime/coll/requests.h"

#include "runtime/coll/background.h"
#include "runtime/coll/collectives.h"
#include "runtime/coll/team_table.h"
#include "runtime/transfer.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <search.h>

/* A handle is its task's ticket, so a stale one never names a later request. */
_Static_assert(sizeof(shmemx_req_h) >= sizeof(sh_ticket), "a handle holds a ticket");

static pthread_mutex_t handles_lock = PTHREAD_MUTEX_INITIALIZER;
static void *live_handles;

static int compare_handles(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

struct collective {
    struct sh_task task;
    struct sh_start call;
    int root;
    struct sh_arithmetic arithmetic;
    fenv_t environment; /* the starting thread's, whose rounding a reduction follows */
};

static void require_handle_address(const char *routine, const shmemx_req_h *request)
{
    if (!request)
        sh_die(routine, "request is NULL; pass the address of a shmemx_req_h");
    sh_refuse_device(routine, "request", request);
}

static struct sh_range range_of(const void *start, size_t bytes)
{
    return (struct sh_range){(uintptr_t)start, (uintptr_t)start + bytes};
}

/* The sizes are of what this PE's buffers must hold. */
static void start(struct collective collective, size_t dest_bytes, size_t source_bytes)
{
    const struct sh_start *call = &collective.call;
    sh_require_init(call->routine);
    struct shmem_team *team = sh_team_of(call->routine, call->team);
    sh_refuse_in_iteration(call->routine);
    require_handle_address(call->routine, call->request);
    if (dest_bytes)
        sh_require_symmetric(call->routine, call->dest, dest_bytes);
    if (source_bytes && !call->source)
        sh_die(call->routine, "source is NULL; check that its allocation succeeded");
    if (source_bytes)
        sh_refuse_device(call->routine, "source", call->source);
    struct collective *queued = sh_alloc(1, sizeof *queued);
    *queued = collective;
    queued->task.dest = range_of(call->dest, dest_bytes);
    queued->task.source = range_of(call->source, source_bytes);
    shmemx_req_h handle = (shmemx_req_h)(uintptr_t)sh_team_start_task(team, &queued->task);

    pthread_mutex_lock(&handles_lock);
    bool is_kept = tsearch(handle, &live_handles, compare_handles);
    pthread_mutex_unlock(&handles_lock);
    if (!is_kept)
        sh_die(call->routine, "out of memory for a request; wait for earlier ones first");
    *call->request = handle;
}

static void run_sync(const struct sh_task *task, struct sh_comm *comm)
{
    sh_sync(((const struct collective *)task)->call.routine, comm);
}

void sh_start_sync(struct sh_start call)
{
    start((struct collective){.task.run = run_sync, .call = call}, 0, 0);
}

static void run_broadcast(const struct sh_task *task, struct sh_comm *comm)
{
    const struct collective *broadcast = (const struct collective *)task;
    const struct sh_start *call = &broadcast->call;
    sh_broadcast_on_host(call->routine, comm, call->dest, call->source, call->bytes,
                         broadcast->root, true);
}

void sh_start_broadcast(struct sh_start call, int root)
{
    const struct sh_group *members = &sh_team_comm(call.routine, call.team)->members;
    if (call.bytes)
        sh_require_root(call.routine, members, root);
    start((struct collective){.task.run = run_broadcast, .call = call, .root = root}, call.bytes,
          root == members->rank ? call.bytes : 0);
}

static void run_alltoall(const struct sh_task *task, struct sh_comm *comm)
{
    const struct sh_start *call = &((const struct collective *)task)->call;
    sh_alltoall_on_host(call->routine, comm, call->dest, call->source, 1, 1, call->bytes, 1);
}

void sh_start_alltoall(struct sh_start call)
{
    size_t bytes = sh_bytes_of(call.bytes, (size_t)sh_team_members(call.routine, call.team)->size);
    start((struct collective){.task.run = run_alltoall, .call = call}, bytes, bytes);
}

static void run_reduce(const struct sh_task *task, struct sh_comm *comm)
{
    const struct collective *reduce = (const struct collective *)task;
    const struct sh_start *call = &reduce->call;
    fesetenv(&reduce->environment);
    sh_reduce(call->routine, comm, call->dest, call->source, call->bytes, reduce->arithmetic);
}

void sh_start_reduce(struct sh_start call, struct sh_arithmetic arithmetic)
{
    struct collective reduce = {.task.run = run_reduce, .call = call, .arithmetic = arithmetic};
    fegetenv(&reduce.environment);
    start(reduce, call.bytes, call.bytes);
}

struct step {
    struct sh_task task;
    const char *routine;
    void *value;
    size_t bytes;
    sh_kernel *kernel;
    void (*conclude)(void *value);
};

static void run_step(const struct sh_task *task, struct sh_comm *comm)
{
    const struct step *step = (const struct step *)task;
    sh_comm_begin(comm, step->routine, SH_COLLECTIVE_AGREE, step->bytes);
    sh_tree_combine(comm, step->value, step->value, step->bytes, step->kernel);
    step->conclude(step->value);
}

void sh_start_step(const char *routine, shmem_team_t team, void *value, size_t bytes,
                   sh_kernel *kernel, void (*conclude)(void *value))
{
    struct shmem_team *live_team = sh_team_of(routine, team);
    struct step *step = sh_alloc(1, sizeof *step);
    *step = (struct step){{.run = run_step}, routine, value, bytes, kernel, conclude};
    sh_team_start_task(live_team, &step->task);
}

/* Ends the handle if its task has finished, or if the caller will await that. */
static enum sh_request_state look_up(const char *routine, shmemx_req_h *request, bool will_await)
{
    sh_require_init(routine);
    require_handle_address(routine, request);
    shmemx_req_h handle = *request;
    if (handle == SHMEMX_REQ_INVALID)
        return SH_REQUEST_INVALID;
    pthread_mutex_lock(&handles_lock);
    bool is_live = tfind(handle, &live_handles, compare_handles);
    bool has_finished = is_live && sh_background_has_finished((uintptr_t)handle);
    if (has_finished || will_await)
        tdelete(handle, &live_handles, compare_handles);
    pthread_mutex_unlock(&handles_lock);
    if (!is_live)
        sh_die(routine,
               "%p is not a live request; use a handle from a non-blocking collective, and no "
               "copy of it once a wait, a test or shmem_finalize has completed it",
               (void *)handle);
    if (!has_finished)
        return SH_REQUEST_UNDER_WAY;
    *request = SHMEMX_REQ_INVALID;
    return SH_REQUEST_FINISHED;
}

enum sh_request_state sh_request_test(const char *routine, shmemx_req_h *request)
{
    enum sh_request_state state = look_up(routine, request, false);
    if (state != SH_REQUEST_UNDER_WAY)
        return state;
    sh_polling_after_failed_test();
    if (!sh_wait_is_crowded())
        sched_yield(); /* the request's thread may share this core */
    return state;
}

enum sh_request_state sh_request_wait(const char *routine, shmemx_req_h *request)
{
    enum sh_request_state state = look_up(routine, request, true);
    if (state != SH_REQUEST_UNDER_WAY)
        return state;
    sh_background_await((uintptr_t)*request);
    *request = SHMEMX_REQ_INVALID;
    return SH_REQUEST_FINISHED;
}

void sh_requests_leave_block(const void *block)
{
    const char *base = sh_space.own[SH_SEGMENT_HEAP].base;
    struct sh_range found;
    if (sh_background_is_in_use() &&
        sh_allocator_look_up(&sh_state.heap.allocator, (uintptr_t)block - (uintptr_t)base, &found))
        sh_background_await_users(range_of(base + found.start, sh_range_size(found)));
}

static void keep(void *handle)
{
    (void)handle;
}

void sh_requests_stop(void)
{
    sh_background_stop();
    tdestroy(live_handles, keep);
    live_handles = NULL;
}
