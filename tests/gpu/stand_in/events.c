/* Events. Records are numbered, and a wait is for the one that was the latest when it was made. */
#include "tests/gpu/stand_in/internal.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLOTS = 1000 };

/* Records on different streams finish in any order, so each has a slot. Those that share one are
 * SLOTS apart, and the later stands for both. */
struct records {
    atomic_uint latest, destroyed, finished[SLOTS];
};

struct event {
    struct event *next;
    sh_cu_event handle;
    struct owner owner;
    enum { LOCAL, EXPORTABLE, IMPORTED } kind;
    struct shared shared;
    struct records *records;
    unsigned references;
};

struct event_work {
    struct work work;
    struct event *event;
    unsigned record;
};

static struct event *events;

static sh_cu_event add(struct event fields)
{
    struct event *event = zeroed(sizeof *event);
    *event = fields;
    event->records = event->kind == LOCAL ? zeroed(sizeof *event->records) : event->shared.bytes;
    event->handle = new_handle();
    event->owner = current_owner();
    event->references = 1;
    event->next = events;
    events = event;
    counts.events++;
    return event->handle;
}

static struct event **find_link(sh_cu_event handle)
{
    struct event **link = &events;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    if (!*link || !survives((*link)->owner))
        die("not a live event");
    if ((*link)->records->destroyed)
        die("the process that exported this event has destroyed it");
    return link;
}

static void release(struct event *event)
{
    if (--event->references)
        return;
    if (event->kind == LOCAL)
        free(event->records);
    else
        shared_close(&event->shared);
    free(event);
}

static void await_record(struct records *records, unsigned record)
{
    atomic_uint *slot = &records->finished[record % SLOTS];
    for (unsigned seen; (seen = *slot) < record;)
        syscall(SYS_futex, slot, FUTEX_WAIT, seen, NULL, NULL, 0);
}

static void run_wait(struct work *work)
{
    struct event_work *wait = (struct event_work *)work;
    await_record(wait->event->records, wait->record);
}

static void run_nothing(struct work *work)
{
    (void)work;
}

static void retire_wait(struct work *work)
{
    release(((struct event_work *)work)->event);
}

/* Under the lock, so that whoever sees the record finds the stream past it. */
static void retire_record(struct work *work)
{
    struct event_work *record = (struct event_work *)work;
    atomic_uint *slot = &record->event->records->finished[record->record % SLOTS];
    unsigned seen = *slot;
    while (seen < record->record && !atomic_compare_exchange_weak(slot, &seen, record->record))
        continue;
    syscall(SYS_futex, slot, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    release(record->event);
}

static void submit(struct stream *stream, struct event_work fields)
{
    struct event_work *work = zeroed(sizeof *work);
    *work = fields;
    work->event->references++;
    enqueue(stream, &work->work);
}

sh_cu_result cuEventCreate(sh_cu_event *event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    const unsigned known =
        SH_CU_EVENT_BLOCKING_SYNC | SH_CU_EVENT_DISABLE_TIMING | SH_CU_EVENT_INTERPROCESS;
    struct event fields = {.kind = flags & SH_CU_EVENT_INTERPROCESS ? EXPORTABLE : LOCAL};
    if (flags & ~known || (fields.kind == EXPORTABLE && !(flags & SH_CU_EVENT_DISABLE_TIMING)))
        return SH_CUDA_ERROR_INVALID_VALUE;
    if (fields.kind == EXPORTABLE && !shared_create(&fields.shared, sizeof(struct records), 0))
        return SH_CUDA_ERROR_OUT_OF_MEMORY;
    *event = add(fields);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuEventDestroy(sh_cu_event event)
{
    ENTER(NEEDS_CONTEXT);
    struct event **link = find_link(event), *found = *link;
    *link = found->next;
    if (found->kind == EXPORTABLE)
        found->records->destroyed = true;
    release(found);
    counts.events--;
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuIpcGetEventHandle(struct sh_cu_handle *handle, sh_cu_event event)
{
    ENTER(NEEDS_CONTEXT);
    struct event *found = *find_link(event);
    if (found->kind != EXPORTABLE)
        return SH_CUDA_ERROR_INVALID_HANDLE;
    shared_export(&found->shared, SHARED_EVENT, handle);
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuIpcOpenEventHandle(sh_cu_event *event, struct sh_cu_handle handle)
{
    ENTER(NEEDS_CONTEXT);
    struct event fields = {.kind = IMPORTED};
    sh_cu_result result = shared_import(&fields.shared, SHARED_EVENT, &handle);
    if (!result)
        *event = add(fields);
    return result;
}

sh_cu_result cuEventRecord(sh_cu_event event, sh_cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    struct event *found = *find_link(event);
    struct stream *queue = find_stream(stream);
    if (found->owner.context != stream_context(queue))
        return SH_CUDA_ERROR_INVALID_HANDLE;
    submit(queue, (struct event_work){{.run = run_nothing, .retire = retire_record},
                                      found,
                                      ++found->records->latest});
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuStreamWaitEvent(sh_cu_stream stream, sh_cu_event event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags)
        return SH_CUDA_ERROR_INVALID_VALUE;
    struct event *found = *find_link(event);
    submit(find_stream(stream), (struct event_work){{.run = run_wait, .retire = retire_wait},
                                                    found,
                                                    found->records->latest});
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuEventSynchronize(sh_cu_event event)
{
    ENTER(NEEDS_CONTEXT);
    struct event *found = *find_link(event);
    unsigned record = found->records->latest;
    counts.synchronizations++;
    found->references++;
    pthread_mutex_unlock(&big_lock);
    await_record(found->records, record);
    pthread_mutex_lock(&big_lock);
    release(found);
    return SH_CUDA_SUCCESS;
}
