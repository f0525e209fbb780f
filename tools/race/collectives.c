/* A member's dest may be written as soon as another has called, and until the member itself
 * returns. So each contributor holds its part of every other member's dest, and the owner lets go.
 * A reduction has no such holds: it may be in place, and so cannot write a member's dest before
 * that has called. */
#include "tools/race/collectives.h"

#include "tools/race/buffers.h"
#include "tools/race/local.h"
#include "tools/race/meetings.h"
#include "tools/race/sites.h"
#include "tools/record/hash.h"
#include "tools/record/job.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct request {
    shmemx_req_h handle; /* first, for the comparison */
    struct sh_meeting meeting;
    uint64_t time; /* of its holds */
    int *list;     /* of the members, since the team may go first */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *requests;

/* From the beginning of this thread's collective to its return. */
static _Thread_local struct sh_outcome outcome;
static _Thread_local struct request *starting;

static struct sh_meeting meeting_of(const struct sh_call *call, const struct sh_thread *thread)
{
    const struct sh_handle *group = thread->group;
    return (struct sh_meeting){call->routine->name, group->members, group->rank,
                               sh_hash_mix(group->id, thread->turn)};
}

static struct sh_deed deed_of(const struct sh_call *call, enum sh_manner manner)
{
    return (struct sh_deed){.site = sh_site_number(call->routine, call->stack), .manner = manner};
}

/* `count` elements from the `first`. */
static struct sh_blocks elements_of(const struct sh_call *call, const void *array, ptrdiff_t stride,
                                    size_t first, size_t count)
{
    size_t size = call->routine->element_size,
           step = sh_times(size, stride > 1 ? (size_t)stride : 1);
    const void *start = (const void *)((uintptr_t)array + first * step);
    return stride > 1 ? (struct sh_blocks){start, size, count, step}
                      : (struct sh_blocks){start, sh_times(count, size), 1, 0};
}

static struct sh_blocks source_of(const struct sh_call *call, const struct sh_meeting *meeting)
{
    enum sh_call_kind kind = call->routine->kind;
    size_t count = kind == SH_CALL_ALLTOALL ? sh_times(call->count, (size_t)meeting->members.size)
                   : kind == SH_CALL_BROADCAST && call->pe != meeting->rank ? 0
                                                                            : call->count;
    return elements_of(call, call->source, call->details->source_stride, 0, count);
}

static size_t total_received(const struct sh_call *call, const struct sh_meeting *meeting,
                             const void *result)
{
    size_t total = 0;
    for (int rank = 0; *(const int *)result == 0 && rank < meeting->members.size; rank++)
        total += call->details->received_bytes[rank];
    return total;
}

static size_t dest_count(const struct sh_call *call, const struct sh_meeting *meeting,
                         const void *result)
{
    switch (call->routine->kind) {
    case SH_CALL_BROADCAST:
        return call->details->psync_length && call->pe == meeting->rank ? 0 : call->count;
    case SH_CALL_REDUCE:
        return call->count;
    case SH_CALL_COLLECT:
        return outcome.sum;
    case SH_CALL_ALLTOALLV:
        return total_received(call, meeting, result);
    default:
        return sh_times(call->count, (size_t)meeting->members.size);
    }
}

static struct sh_blocks psync_of(const struct sh_call *call)
{
    return (struct sh_blocks){call->details->psync,
                              call->details->psync_length * sh_call_sync_word(call), 1, 0};
}

static void hold(struct sh_agent *agent, const struct sh_call *call, int owner,
                 struct sh_blocks blocks)
{
    struct sh_deed deed = deed_of(call, SH_HELD_DEST);
    deed.target = (uint16_t)owner;
    struct sh_access access = sh_agent_access(agent, deed, sh_tools.me);
    sh_outbox_visit(agent, owner, &access, SH_CHECK_AND_REMEMBER, blocks);
}

static void hold_others_dests(struct sh_agent *agent, const struct sh_call *call,
                              const struct sh_meeting *meeting)
{
    enum sh_call_kind kind = call->routine->kind;
    bool has_parts = kind == SH_CALL_FCOLLECT || kind == SH_CALL_ALLTOALL;
    /* A collect's part is not known yet, but all of dest has to be ready. */
    if (!has_parts && kind != SH_CALL_COLLECT &&
        (kind != SH_CALL_BROADCAST || call->pe != meeting->rank))
        return;
    struct sh_blocks part =
        elements_of(call, call->dest, call->details->dest_stride,
                    has_parts ? (size_t)meeting->rank * call->count : 0, call->count);
    for (int rank = 0; rank < meeting->members.size; rank++)
        if (rank != meeting->rank)
            hold(agent, call, sh_pe_set_at(&meeting->members, rank), part);
}

static bool let_go(struct sh_agent *agent, struct sh_blocks blocks, uint64_t time)
{
    const void *start = blocks.start;
    int owner = sh_local_owner_of(start, &blocks.start);
    if (owner >= 0)
        sh_outbox_visit(agent, owner, &(struct sh_access){.time = time}, SH_LET_GO, blocks);
    return owner >= 0;
}

static bool moves_data(const struct sh_call *call)
{
    return call->routine->kind >= SH_CALL_BROADCAST;
}

/* Knowledge flows only where data must. */
static bool tells(const struct sh_call *call, const struct sh_meeting *meeting)
{
    enum sh_call_kind kind = call->routine->kind;
    if (kind == SH_CALL_BROADCAST)
        return call->count && call->pe == meeting->rank;
    return !moves_data(call) || call->count || kind == SH_CALL_COLLECT || kind == SH_CALL_ALLTOALLV;
}

void sh_collective_begins(struct sh_agent *agent, const struct sh_call *call,
                          const struct sh_thread *thread)
{
    struct sh_meeting meeting = meeting_of(call, thread);
    int size = meeting.members.size;
    if (moves_data(call)) {
        sh_local_touch(agent, deed_of(call, SH_READ), source_of(call, &meeting));
        hold_others_dests(agent, call, &meeting);
    }
    if (call->routine->kind == SH_CALL_REDUCE)
        sh_local_touch(agent, deed_of(call, SH_COLLECTIVE_RESULT),
                       elements_of(call, call->dest, 0, 0, call->count));
    if (call->details->psync_length && size > 1)
        hold(agent, call, sh_pe_set_at(&meeting.members, (meeting.rank + 1) % size),
             psync_of(call));
    sh_tools.runtime->quiet_stream(); /* so that the holds are there to be let go of */
    outcome = sh_meet(agent, &meeting, tells(call, &meeting), call->count);
}

static void learn_outcome(struct sh_agent *agent, struct sh_outcome *learnt)
{
    sh_agent_learn(agent, learnt->clock.entries, learnt->clock.count, learnt->order);
    sh_agent_tick(agent, learnt->order); /* later holds are not let go of with these */
    sh_clock_free(&learnt->clock);
}

void sh_collective_has_returned(struct sh_agent *agent, const struct sh_call *call,
                                const struct sh_thread *thread, const void *result)
{
    struct sh_meeting meeting = meeting_of(call, thread);
    learn_outcome(agent, &outcome);
    if (call->details->psync_length)
        let_go(agent, psync_of(call), outcome.order);
    if (!moves_data(call))
        return;
    struct sh_blocks dest = elements_of(call, call->dest, call->details->dest_stride, 0,
                                        dest_count(call, &meeting, result));
    let_go(agent, dest, outcome.order);
    /* Again, for those that have returned sooner, and know that this PE has called. */
    sh_local_touch(agent, deed_of(call, SH_READ), source_of(call, &meeting));
    sh_local_touch(agent, deed_of(call, SH_COLLECTIVE_RESULT), dest);
}

/* Requests */

static struct sh_blocks blocks_in(struct sh_range range)
{
    return (struct sh_blocks){(void *)range.start, sh_range_size(range), 1, 0};
}

static int compare_handles(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(shmemx_req_h));
}

static void free_request(void *request)
{
    free(((struct request *)request)->list);
    free(request);
}

static bool is_in_place(const struct sh_call *call)
{
    return call->dest == call->source;
}

void sh_request_begins(struct sh_agent *agent, const struct sh_call *call,
                       const struct sh_thread *thread)
{
    starting = sh_alloc(1, sizeof *starting);
    struct sh_meeting *meeting = &starting->meeting;
    *meeting = meeting_of(call, thread);
    starting->list = sh_alloc((size_t)meeting->members.size, sizeof *starting->list);
    for (int rank = 0; rank < meeting->members.size; rank++)
        starting->list[rank] = sh_pe_set_at(&meeting->members, rank);
    meeting->members = (struct sh_pe_set){0, 1, meeting->members.size, starting->list};

    sh_agent_tick(agent, 0);
    starting->time = agent->time;
    if (!is_in_place(call))
        sh_local_touch(agent, deed_of(call, SH_HELD_SOURCE),
                       blocks_in(sh_started_source(call, thread->group)));
    sh_local_touch(agent, deed_of(call, SH_HELD_DEST),
                   blocks_in(sh_started_dest(call, thread->group)));
    if (call->routine->kind != SH_CALL_BROADCAST || call->pe == meeting->rank)
        sh_meeting_announce(agent, meeting);
}

void sh_request_has_started(const struct sh_call *call)
{
    starting->handle = *call->details->new_request;
    pthread_mutex_lock(&lock);
    bool is_kept = tsearch(starting, &requests, compare_handles);
    pthread_mutex_unlock(&lock);
    if (!is_kept)
        sh_die(call->routine->name, "out of memory for a request; wait for earlier ones first");
}

static void let_go_of_own(struct sh_agent *agent, struct sh_range range, uint64_t time)
{
    if (sh_range_size(range) && !let_go(agent, blocks_in(range), time))
        sh_buffers_let_go(range, time);
}

void sh_request_is_complete(struct sh_agent *agent, const struct sh_started *started)
{
    const struct sh_call *call = &started->call;
    pthread_mutex_lock(&lock);
    struct request *request =
        *(struct request **)tfind(&started->handle, &requests, compare_handles);
    tdelete(request, &requests, compare_handles);
    pthread_mutex_unlock(&lock);

    struct sh_outcome heard = sh_meeting_hear(
        &request->meeting, call->routine->kind == SH_CALL_BROADCAST ? call->pe : -1);
    learn_outcome(agent, &heard);
    if (!is_in_place(call))
        let_go_of_own(agent, started->source, request->time);
    let_go_of_own(agent, started->dest, request->time);
    sh_local_touch(agent, deed_of(call, SH_READ), blocks_in(started->source));
    sh_local_touch(agent, deed_of(call, SH_COLLECTIVE_RESULT), blocks_in(started->dest));
    free_request(request);
}

void sh_requests_forget(void)
{
    tdestroy(requests, free_request);
    requests = NULL;
}
