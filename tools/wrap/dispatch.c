/* The path of every call: note where the thread is, check, count, and update the record. */
#include "tools/wrap/dispatch.h"

#include "tools/check/check.h"
#include "tools/check/requests.h"
#include "tools/profile/profile.h"
#include "tools/race/race.h"
#include "tools/record/blocks.h"
#include "tools/record/call_site.h"
#include "tools/record/handles.h"
#include "tools/record/job.h"
#include "tools/record/locks.h"
#include "tools/record/polls.h"
#include "tools/record/started.h"
#include "tools/record/threads.h"
#include "tools/wrap/attach.h"
#include "tools/wrap/lookup.h"

/* Before a call that releases something, as another thread may be given it at once. */
static void note_releases(const struct sh_call *call)
{
    switch (call->routine->kind) {
    case SH_CALL_DESTROY_CONTEXT:
        sh_handles_destroy_context(call->ctx, call->caller);
        break;
    case SH_CALL_DESTROY_TEAM:
        sh_handles_destroy_team(call->details->team, call->caller);
        break;
    case SH_CALL_CLEAR_LOCK:
        sh_locks_release(call->dest);
        break;
    default:
        break;
    }
}

static void note_allocation(const struct sh_call *call, const void *result)
{
    const void *block = result ? *(void *const *)result : NULL;
    size_t bytes = sh_call_allocates(call);
    if (call->source && (block || !bytes)) { /* a failed realloc keeps the block */
        size_t old_bytes = sh_blocks_free(call->source, call->caller);
        sh_locks_forget(call->source, old_bytes, block == call->source ? bytes : 0);
    }
    if (block)
        sh_blocks_add(block, bytes, call->stack);
}

static void note_results(const struct sh_call *call, const void *result)
{
    switch (call->routine->kind) {
    case SH_CALL_INIT:
        sh_attach_after_init();
        break;
    case SH_CALL_ALLOCATE:
        note_allocation(call, result);
        break;
    case SH_CALL_CREATE_CONTEXT:
        if (*(const int *)result == 0)
            sh_handles_add_context(*call->details->new_context, call->details->team);
        break;
    case SH_CALL_SPLIT:
        for (int axis = 0; axis < 2 && *(const int *)result == 0; axis++) {
            if (call->details->new_teams[axis])
                sh_handles_add_team(*call->details->new_teams[axis], call->details->team, axis);
        }
        break;
    case SH_CALL_TEST_LOCK:
        if (*(const int *)result == 0)
            sh_locks_acquire(call->dest, call->caller);
        break;
    case SH_CALL_SET_LOCK:
        sh_locks_acquire(call->dest, call->caller);
        break;
    default:
        break;
    }
}

static void note_start(const struct sh_call *call, const struct sh_thread *thread)
{
    struct sh_started *started = sh_started_add(call, thread->group, thread->turn);
    if (sh_tools.checking)
        sh_check_note_source(started);
}

/* Once the call is hidden, as a report on a wait reads the request's record. */
static void note_completion(const struct sh_call *call)
{
    if (sh_tools.checking)
        sh_check_completed_request(call);
    sh_started_remove(call->details->request);
}

/* libshmem would refuse these too, but the tools read them first. */
static void refuse_device_arrays(const struct sh_call *call)
{
    const char *routine = call->routine->name;
    sh_tools.runtime->refuse_device(routine, "pSync", call->details->psync);
    sh_tools.runtime->refuse_device(routine, "target_pes", call->count ? call->details->pes : NULL);
}

static void begin_other(const struct sh_call *call, struct sh_thread *thread)
{
    enum sh_call_kind kind = call->routine->kind;
    bool in_iteration = kind >= SH_CALL_FIRST_BLOCKING && sh_tools.runtime->is_in_iteration();
    if (call->details && kind != SH_CALL_INIT)
        refuse_device_arrays(call);
    /* libshmem refuses a collective in an iteration. */
    struct sh_handle *group =
        kind >= SH_CALL_FIRST_COLLECTIVE && !in_iteration ? sh_handles_group_of(call) : NULL;
    if (group && call->routine->starts_request)
        group->requests++;
    if (in_iteration)
        sh_thread_show_suspended(thread, call);
    else if (kind >= SH_CALL_FIRST_BLOCKING)
        sh_thread_show(thread, call, group);
    if (call->details && call->details->allows_threads)
        sh_threads_allow();
    if (sh_tools.checking)
        sh_check_before(call, thread);
    if (sh_tools.checking_races)
        sh_race_before(call, thread);
    note_releases(call);
}

static void end_other(const struct sh_call *call, struct sh_thread *thread, const void *result)
{
    if (sh_tools.checking)
        sh_check_after(call, thread);
    note_results(call, result);
    if (sh_tools.checking_races)
        sh_race_after(call, thread, result);
    if (call->routine->starts_request && thread->group)
        note_start(call, thread);
    enum sh_call_kind kind = call->routine->kind;
    if (kind >= SH_CALL_FIRST_BLOCKING && sh_tools.runtime->is_in_iteration())
        sh_thread_hide_suspended(thread, call);
    else if (kind >= SH_CALL_FIRST_BLOCKING)
        sh_thread_show(thread, NULL, NULL);
    if ((kind == SH_CALL_TEST_REQUEST || kind == SH_CALL_WAIT_REQUEST) && *(const int *)result == 0)
        note_completion(call);
}

struct sh_thread *sh_dispatch_begin(struct sh_call *call)
{
    struct sh_routine *routine = call->routine;
    sh_lookup_once(routine);
    if (SH_UNLIKELY(!sh_tools_are_connected() || !sh_tools_open_inits()) &&
        (routine->kind != SH_CALL_INIT || !sh_attach_before_init())) {
        sh_call_site_note_untimely(call);
        return NULL;
    }
    if (routine->kind == SH_CALL_LOCAL && call->ctx == SHMEM_CTX_INVALID && !call->details &&
        !sh_tools.profiling && !(sh_tools.checking_races && call->dest))
        return NULL; /* such as shmem_my_pe, which can neither be wrong nor block */

    struct sh_thread *thread = sh_thread_self();
    if (SH_UNLIKELY(!sh_thread_enter(thread, routine, call->caller)))
        return NULL; /* from a signal handler or an exit handler, within another call */
    call->stack = sh_stack_from(call->caller);
    /* Release, for the watch thread to read its frames. */
    atomic_store_explicit(&thread->stack, call->stack, memory_order_release);
    if (routine->kind > SH_CALL_LAST_TRANSFER) {
        if (sh_tools.profiling) /* first, as the checker may do the call's waiting for it */
            sh_profile_start(thread);
        begin_other(call, thread);
        return thread;
    }
    if (sh_tools.checking)
        sh_check_transfer(call);
    if (sh_tools.checking_races)
        sh_race_before_transfer(call);
    if (sh_tools.profiling)
        sh_profile_start(thread);
    return thread;
}

void sh_dispatch_end(const struct sh_call *call, struct sh_thread *thread, struct sh_result result)
{
    if (!thread)
        return;
    if (call->routine->kind > SH_CALL_LAST_TRANSFER)
        end_other(call, thread, result.value);
    else if (sh_tools.checking_races)
        sh_race_after_transfer(call);
    if (sh_tools.checking && sh_tools_are_connected())
        sh_check_announced_puts(call->routine);
    if (sh_tools.timing_hangs)
        sh_polls_note_call(thread, call, result);
    if (sh_tools.profiling)
        sh_profile_count(call, thread);
    sh_thread_leave(thread);
}
