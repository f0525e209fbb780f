#include "tools/check/pending.h"

#include "tools/check/checksum.h"
#include "tools/check/misuse.h"
#include "tools/record/array.h"
#include "tools/record/blocks.h"
#include "tools/record/symbols.h"
#include "tools/record/threads.h"

enum { MOST_PUTS = 4096 }; /* a full list is checked and emptied, which bounds its memory */

struct pending_put {
    struct sh_call call;
    const uint64_t *signal;
    uint64_t checksum;
};

/* A context's checker_data, from its first non-blocking put on. Like its record, never freed. */
struct pending {
    pthread_mutex_t lock;
    struct pending_put *puts;
    _Atomic size_t count; /* read without the lock, to skip an empty list */
    size_t capacity;
    size_t fenced; /* the first so many */
};

/* Which puts a call completes. */
struct choice {
    const int *pes; /* NULL for all */
    size_t pe_count;
    bool only_announced;
};

_Atomic uint64_t sh_pending_await_answers; /* announcements since the last check */

static void report(const struct pending_put *put, const char *fate)
{
    const struct sh_thread *thread = sh_thread_self();
    const struct sh_routine *now = thread->routine;
    struct sh_call call = put->call;
    struct sh_details details = {.signal = put->signal};
    call.details = &details;
    sh_lapse(&call, NULL,
             "the source %s before the put was completed, as seen by %s at %s; call "
             "shmem_quiet before reusing it",
             fate, now->name, sh_site_text(thread->caller).text);
}

static bool is_listed(int pe, const int *pes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pes[i] == pe)
            return true;
    }
    return false;
}

static bool is_chosen(const struct pending *pending, size_t index, struct choice choice)
{
    const struct pending_put *put = &pending->puts[index];
    return choice.only_announced
               ? put->signal || index < pending->fenced
               : !choice.pes || is_listed(put->call.pe, choice.pes, choice.pe_count);
}

/* Reports with the lock held, so that no other thread gets past a spoilt put meanwhile. */
static void complete(struct pending *pending, struct choice choice)
{
    size_t kept = 0, kept_fenced = 0, count = pending->count;
    struct sh_checked_range mapped = {0};
    for (size_t i = 0; i < count; i++) {
        const struct pending_put *put = &pending->puts[i];
        if (!is_chosen(pending, i, choice)) {
            kept_fenced += i < pending->fenced;
            pending->puts[kept++] = *put;
            continue;
        }
        const char *fate =
            sh_source_fate(put->call.source, sh_call_bytes(&put->call), put->checksum, &mapped);
        if (fate)
            report(put, fate);
    }
    pending->fenced = kept_fenced;
    /* Release: a thread that then finds the list empty may reuse the sources just read. */
    atomic_store_explicit(&pending->count, kept, memory_order_release);
}

static void await_answers(void)
{
    if (atomic_fetch_add(&sh_pending_await_answers, 1) == 0)
        atomic_fetch_add(&sh_blocks_generation, 1); /* closes every thread's shortcut */
}

static struct pending *list_of(struct sh_handle *context)
{
    void *existing = atomic_load(&context->checker_data);
    if (SH_LIKELY(existing))
        return existing;
    struct pending *pending = sh_alloc(1, sizeof *pending);
    pthread_mutex_init(&pending->lock, NULL);
    if (atomic_compare_exchange_strong(&context->checker_data, &existing, pending))
        return pending;
    free(pending); /* another thread was first */
    return existing;
}

void sh_pending_add(struct sh_handle *context, const struct sh_call *call)
{
    struct pending *pending = list_of(context);
    struct pending_put put = {*call, call->details ? call->details->signal : NULL,
                              sh_checksum(call->source, sh_call_bytes(call))};
    put.call.details = NULL; /* they are on the wrapper's stack */
    pthread_mutex_lock(&pending->lock);
    if (pending->count >= MOST_PUTS)
        complete(pending, (struct choice){0});
    size_t count = pending->count;
    pending->puts = sh_array_reserve(pending->puts, &pending->capacity, count + 1, sizeof put);
    pending->puts[count] = put;
    atomic_store_explicit(&pending->count, count + 1, memory_order_relaxed);
    pthread_mutex_unlock(&pending->lock);
    if (put.signal)
        await_answers();
}

/* NULL if it is empty. */
static struct pending *lock_list(struct sh_handle *context)
{
    struct pending *pending = atomic_load(&context->checker_data);
    if (!pending || !atomic_load_explicit(&pending->count, memory_order_acquire))
        return NULL;
    pthread_mutex_lock(&pending->lock);
    return pending;
}

static void complete_on(struct sh_handle *context, struct choice choice)
{
    struct pending *pending = lock_list(context);
    if (!pending)
        return;
    complete(pending, choice);
    pthread_mutex_unlock(&pending->lock);
}

void sh_pending_complete(struct sh_handle *context, const int *pes, size_t pe_count)
{
    complete_on(context, (struct choice){.pes = pes, .pe_count = pe_count});
}

void sh_pending_fence(struct sh_handle *context)
{
    struct pending *pending = lock_list(context);
    if (!pending)
        return;
    pending->fenced = pending->count;
    pthread_mutex_unlock(&pending->lock);
    await_answers();
}

void sh_pending_complete_announced(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    uint64_t announcements = sh_pending_await_answers;
    for (struct sh_handle *handle = sh_handles_first(); handle; handle = handle->next)
        complete_on(handle, (struct choice){.only_announced = true});
    /* Only now, since a thread that finds none goes on to change the sources. */
    atomic_fetch_sub(&sh_pending_await_answers, announcements);
    pthread_mutex_unlock(&lock);
}

void sh_pending_forget(struct sh_handle *context)
{
    struct pending *pending = atomic_load(&context->checker_data);
    if (!pending)
        return;
    pthread_mutex_lock(&pending->lock);
    free(pending->puts);
    pending->puts = NULL;
    pending->capacity = pending->fenced = 0;
    pending->count = 0;
    pthread_mutex_unlock(&pending->lock);
}
