#include "tools/check/pending.h"

#include "tools/check/checksum.h"
#include "tools/check/misuse.h"
#include "tools/record/array.h"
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
};

static _Noreturn void report(const struct pending_put *put, const char *fate)
{
    const struct sh_thread *thread = sh_thread_self();
    const struct sh_routine *now = thread->routine;
    struct sh_call call = put->call;
    struct sh_details details = {.signal = put->signal};
    call.details = &details;
    sh_misuse(&call,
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

/* The caller holds the lock. Returns NULL, or what became of the source of the put that it copies
 * to `spoilt`. That put stays listed, so that no other thread gets past it during the report. */
static const char *complete(struct pending *pending, const int *pes, size_t pe_count,
                            struct pending_put *spoilt)
{
    size_t kept = 0, count = pending->count;
    struct sh_checked_range mapped = {0};
    for (size_t i = 0; i < count; i++) {
        const struct pending_put *put = &pending->puts[i];
        size_t bytes = sh_call_bytes(&put->call);
        const char *fate = NULL;
        if (pes && !is_listed(put->call.pe, pes, pe_count))
            pending->puts[kept++] = *put;
        else
            fate = sh_source_fate(put->call.source, bytes, put->checksum, &mapped);
        if (fate) {
            *spoilt = *put;
            return fate;
        }
    }
    /* Release: a thread that then finds the list empty may reuse the sources just read. */
    atomic_store_explicit(&pending->count, kept, memory_order_release);
    return NULL;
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
    struct pending_put spoilt;
    pthread_mutex_lock(&pending->lock);
    const char *fate = pending->count >= MOST_PUTS ? complete(pending, NULL, 0, &spoilt) : NULL;
    size_t count = pending->count;
    pending->puts = sh_array_reserve(pending->puts, &pending->capacity, count + 1, sizeof put);
    pending->puts[count] = put;
    atomic_store_explicit(&pending->count, count + 1, memory_order_relaxed);
    pthread_mutex_unlock(&pending->lock);
    if (fate)
        report(&spoilt, fate);
}

void sh_pending_complete(struct sh_handle *context, const int *pes, size_t pe_count)
{
    struct pending *pending = atomic_load(&context->checker_data);
    if (!pending || !atomic_load_explicit(&pending->count, memory_order_acquire))
        return;
    struct pending_put spoilt;
    pthread_mutex_lock(&pending->lock);
    const char *fate = complete(pending, pes, pe_count, &spoilt);
    pthread_mutex_unlock(&pending->lock);
    if (fate)
        report(&spoilt, fate);
}

void sh_pending_forget(struct sh_handle *context)
{
    struct pending *pending = atomic_load(&context->checker_data);
    if (!pending)
        return;
    pthread_mutex_lock(&pending->lock);
    free(pending->puts);
    pending->puts = NULL;
    pending->capacity = 0;
    pending->count = 0;
    pthread_mutex_unlock(&pending->lock);
}
