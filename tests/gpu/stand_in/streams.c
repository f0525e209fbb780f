/* Streams: a queue and a thread each. Work starts late, so that a missing wait shows. */
#include "tests/gpu/stand_in/internal.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LEGACY_HANDLE = 1, LEAST_DELAY_NS = 50000, MOST_DELAY_NS = 200000, SECOND = 1000000000 };

enum stream_kind { LEGACY, BLOCKING, NON_BLOCKING };

struct stream {
    struct stream *next;
    sh_cu_stream handle;
    enum stream_kind kind;
    struct owner owner;
    bool destroyed;
    /* Work stays at the head while it runs. */
    struct work *head, *tail;
    pthread_cond_t fed;
};

/* Whose work to wait for. A copy, since another thread may destroy the stream meanwhile. */
struct scope {
    sh_cu_context context;
    sh_cu_stream handle;
    enum stream_kind kind;
    bool whole_context;
};

static struct stream *streams;
static uint64_t next_number;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static uint64_t a_little_later(void)
{
    static unsigned seed;
    if (!seed)
        seed = (unsigned)getpid();
    return now() + LEAST_DELAY_NS + (uint64_t)rand_r(&seed) % (MOST_DELAY_NS - LEAST_DELAY_NS);
}

static void sleep_until(uint64_t due)
{
    struct timespec time = {(time_t)(due / SECOND), (long)(due % SECOND)};
    while (now() < due)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static struct scope scope_of(const struct stream *stream)
{
    return (struct scope){stream->owner.context, stream->handle, stream->kind, false};
}

/* The legacy stream and its context's blocking streams wait for each other. */
static bool covers(struct scope scope, const struct stream *stream)
{
    return stream->owner.context == scope.context &&
           (scope.whole_context || stream->handle == scope.handle ||
            (scope.kind == LEGACY && stream->kind == BLOCKING) ||
            (scope.kind == BLOCKING && stream->kind == LEGACY));
}

static bool has_work_before(struct scope scope, uint64_t number)
{
    for (const struct stream *stream = streams; stream; stream = stream->next)
        if (stream->head && stream->head->number < number && covers(scope, stream))
            return true;
    return false;
}

static void await_work_before(struct scope scope, uint64_t number)
{
    while (has_work_before(scope, number))
        pthread_cond_wait(&progress, &big_lock);
}

static void run_head(struct stream *stream)
{
    struct work *work = stream->head;
    await_work_before(scope_of(stream), work->number);
    uint64_t due = work->due;
    pthread_mutex_unlock(&big_lock);
    sleep_until(due);
    uint64_t started = now();
    work->run(work);
    pthread_mutex_lock(&big_lock);
    if (work->retire)
        work->retire(work);
    stream->head = work->next;
    free(work);
    /* Work that was held up starts late too; a burst of short work shares one delay. */
    if (stream->head && now() - started > LEAST_DELAY_NS)
        stream->head->due = a_little_later();
    pthread_cond_broadcast(&progress);
}

static void *serve(void *argument)
{
    struct stream *stream = argument;
    on_stream_thread = true;
    pthread_mutex_lock(&big_lock);
    while (stream->head || !stream->destroyed) {
        if (stream->head)
            run_head(stream);
        else
            pthread_cond_wait(&stream->fed, &big_lock);
    }
    struct stream **link = &streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    pthread_cond_destroy(&stream->fed);
    free(stream);
    pthread_mutex_unlock(&big_lock);
    return NULL;
}

static struct stream *create(enum stream_kind kind)
{
    struct stream *stream = zeroed(sizeof *stream);
    *stream = (struct stream){
        .next = streams, .handle = new_handle(), .kind = kind, .owner = current_owner()};
    pthread_cond_init(&stream->fed, NULL);
    streams = stream;

    /* Faults stay unblocked, or a sanitizer could not report them. */
    sigset_t blocked, saved;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, stream))
        die("cannot start a thread");
    pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return stream;
}

struct stream *find_stream(sh_cu_stream handle)
{
    if ((uintptr_t)handle <= LEGACY_HANDLE) {
        sh_cu_context context = current_context();
        if (!context->default_stream)
            context->default_stream = create(LEGACY);
        return context->default_stream;
    }
    for (struct stream *stream = streams; stream; stream = stream->next)
        if (stream->handle == handle && !stream->destroyed && survives(stream->owner))
            return stream;
    die("not a live stream");
}

sh_cu_context stream_context(const struct stream *stream)
{
    return stream->owner.context;
}

void enqueue(struct stream *stream, struct work *work)
{
    work->number = next_number++;
    work->due = a_little_later();
    *(stream->head ? &stream->tail->next : &stream->head) = work;
    stream->tail = work;
    pthread_cond_signal(&stream->fed);
}

/* An idle blocking stream has nothing that waits for the legacy stream. */
static struct scope scope_of_queued(const struct stream *stream)
{
    struct scope scope = scope_of(stream);
    if (scope.kind == BLOCKING)
        scope.kind = NON_BLOCKING;
    return scope;
}

void synchronize(const struct stream *stream)
{
    counts.synchronizations++;
    await_work_before(scope_of_queued(stream), next_number);
}

void drain_context(sh_cu_context context)
{
    await_work_before((struct scope){.context = context, .whole_context = true}, next_number);
}

sh_cu_result cuCtxSynchronize(void)
{
    ENTER(NEEDS_CONTEXT);
    counts.synchronizations++;
    drain_context(current_context());
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuStreamCreate(sh_cu_stream *stream, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags > SH_CU_STREAM_NON_BLOCKING)
        return SH_CUDA_ERROR_INVALID_VALUE;
    *stream = create(flags ? NON_BLOCKING : BLOCKING)->handle;
    counts.streams++;
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuStreamDestroy(sh_cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    struct stream *found = find_stream(stream);
    if (found->kind == LEGACY)
        return SH_CUDA_ERROR_INVALID_HANDLE;
    found->destroyed = true;
    pthread_cond_signal(&found->fed);
    counts.streams--;
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuStreamSynchronize(sh_cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    synchronize(find_stream(stream));
    return SH_CUDA_SUCCESS;
}

sh_cu_result cuStreamQuery(sh_cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    bool busy = has_work_before(scope_of_queued(find_stream(stream)), next_number);
    return busy ? SH_CUDA_ERROR_NOT_READY : SH_CUDA_SUCCESS;
}
