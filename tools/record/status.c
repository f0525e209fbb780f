#include "tools/record/status.h"

#include "tools/record/describe.h"
#include "tools/record/handles.h"
#include "tools/record/hash.h"
#include "tools/record/job.h"
#include "tools/record/locks.h"
#include "tools/record/polls.h"
#include "tools/record/started.h"
#include "tools/record/symbols.h"
#include "tools/record/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void describe_collective(struct sh_thread_status *status, const struct sh_call *call,
                                const struct sh_handle *group, uint64_t turn)
{
    const struct sh_pe_set *members = &group->members;
    status->call = sh_call_text(call);
    status->group = group->id;
    status->turn = turn;
    status->operation = sh_hash_text(call->routine->operation);
    status->start = members->start;
    status->stride = members->stride;
    status->size = members->list ? 0 : members->size;
}

static void describe_request(struct sh_thread_status *status, const struct sh_started *started)
{
    if (!started)
        return;
    const struct sh_call *call = &started->call;
    sh_text_add(&status->where, ", waiting for %s at %s", call->routine->name,
                sh_site_text(call->caller).text);
    if (sh_started_has_team(started))
        describe_collective(status, call, started->team, started->turn);
}

static void describe_blocking(struct sh_thread_status *status, const struct sh_thread *thread,
                              const struct sh_call *call)
{
    sh_text_add(&status->where, "%s at %s", call->routine->name, sh_site_text(call->caller).text);
    status->callers = sh_stack_text(call->stack);
    if (thread->group) {
        describe_collective(status, call, thread->group, thread->turn);
    } else if (call->routine->kind == SH_CALL_WAIT_REQUEST) {
        describe_request(status, sh_started_find(call->details->request));
    } else if (call->routine->kind == SH_CALL_WAIT && call->count && sh_tools_place(call->dest)) {
        sh_text_add(&status->where, ", waiting for %s", sh_condition_text(call).text);
    } else if (call->routine->kind == SH_CALL_SET_LOCK) {
        sh_text_add(&status->where, ", waiting for %s", sh_object_text(call->dest).text);
        status->lock = sh_tools_place(call->dest);
    }
}

static size_t count_from(const struct sh_thread *thread, size_t end, const struct sh_stack *stack)
{
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += thread->suspended[i]->stack == stack;
    return count;
}

/* The oldest iteration with each stack, in the places that the threads have left. */
static void describe_iterations(struct sh_status *status, struct sh_thread *thread)
{
    pthread_mutex_lock(&thread->lock);
    for (size_t i = 0; i < thread->suspended_count; i++) {
        const struct sh_call *call = thread->suspended[i];
        if (count_from(thread, i, call->stack))
            continue;
        if (status->thread_count == SH_STATUS_THREADS) {
            status->threads_left_out++;
            break;
        }
        struct sh_thread_status *place = &status->threads[status->thread_count++];
        size_t count = count_from(thread, thread->suspended_count, call->stack);
        sh_text_add(&place->where, "%zu iteration%s in ", count, count == 1 ? "" : "s");
        describe_blocking(place, thread, call);
    }
    pthread_mutex_unlock(&thread->lock);
}

static void describe_polling(struct sh_thread_status *status, const struct sh_polls *polls)
{
    const struct sh_stack *stack = polls->stack;
    const struct sh_routine *routine = polls->routine;
    sh_text_add(&status->where, "polling with %s at %s, which keeps giving the same answer",
                routine->name, sh_site_text(stack->frames[0]).text);
    status->callers = sh_stack_text(stack);
}

static void describe_last_call(struct sh_thread_status *status, const struct sh_thread *thread)
{
    const struct sh_routine *routine = thread->routine;
    sh_text_add(&status->where, "%s%s at %s",
                thread->steps & 1 ? "" : "outside the library, after ", routine->name,
                sh_site_text(thread->caller).text);
    status->callers = sh_stack_text(sh_thread_stack(thread));
}

static void describe_thread(struct sh_thread_status *status, struct sh_thread *thread)
{
    pthread_mutex_lock(&thread->lock);
    const struct sh_routine *routine = thread->routine;
    if (thread->blocking)
        describe_blocking(status, thread, thread->blocking);
    else if (sh_polls_are_repeating(thread) && thread->polled_lately)
        describe_polling(status, &thread->polls);
    else if (thread->suspended_count && thread->steps & 1 && routine->kind >= SH_CALL_LOOP)
        sh_text_add(&status->where, "shmemx_forall");
    else if (routine)
        describe_last_call(status, thread);
    size_t unstarted = thread->unstarted;
    if (unstarted)
        sh_text_add(&status->where, "; %zu iteration%s %s", unstarted, unstarted == 1 ? "" : "s",
                    thread->suspended_count ? "cannot start until one of those under way ends"
                                            : "of shmemx_forall yet to start");
    pthread_mutex_unlock(&thread->lock);
}

/* Blocked threads first, in case not all fit. */
static void fill_threads(struct sh_status *status)
{
    size_t count = 0;
    struct sh_thread *first = sh_threads_first();
    for (const struct sh_thread *thread = first; thread; thread = thread->next)
        count++;
    struct sh_thread **idle = sh_alloc(count, sizeof(struct sh_thread *)), **end = idle;
    for (struct sh_thread *thread = first; thread; thread = thread->next) {
        if (!atomic_load(&thread->alive))
            continue;
        if (!(thread->steps & 1))
            *end++ = thread;
        else if (status->thread_count < SH_STATUS_THREADS)
            describe_thread(&status->threads[status->thread_count++], thread);
        else
            status->threads_left_out++;
    }
    for (struct sh_thread **thread = idle; thread < end; thread++) {
        if (status->thread_count < SH_STATUS_THREADS)
            describe_thread(&status->threads[status->thread_count++], *thread);
        else
            status->threads_left_out++;
    }
    free(idle);
    for (struct sh_thread *thread = first; thread; thread = thread->next)
        describe_iterations(status, thread);
    if (!status->thread_count)
        sh_text_add(&status->threads[status->thread_count++].where, "outside the library");
}

static void fill_locks(struct sh_status *status)
{
    struct sh_held_lock held[SH_STATUS_LOCKS];
    status->lock_count = (unsigned)sh_locks_list(held, SH_STATUS_LOCKS);
    for (unsigned i = 0; i < status->lock_count; i++) {
        struct sh_lock_status *lock = &status->locks[i];
        lock->place = sh_tools_place(held[i].address);
        snprintf(lock->taken_at, sizeof lock->taken_at, "%.119s",
                 sh_site_text(held[i].taken_at).text);
    }
}

static void fill_groups(struct sh_status *status)
{
    for (const struct sh_handle *handle = sh_handles_first(); handle; handle = handle->next) {
        if (handle->kind == SH_HANDLE_CONTEXT || !atomic_load(&handle->live))
            continue;
        if (status->group_count < SH_STATUS_GROUPS)
            status->groups[status->group_count++] =
                (struct sh_group_status){handle->id, handle->turns};
        else
            status->groups_left_out++;
    }
}

void sh_status_fill(struct sh_status *status)
{
    memset(status, 0, sizeof *status);
    fill_threads(status);
    fill_locks(status);
    fill_groups(status);
}
