#include "tools/check/pending.h"

#include "base/machine.h"
#include "tools/check/memory.h"
#include "tools/check/misuse.h"
#include "tools/record/array.h"
#include "tools/record/hash.h"
#include "tools/record/job.h"
#include "tools/record/symbols.h"
#include "tools/record/threads.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_PUTS = 4096, /* a full list is checked and emptied, which bounds its memory */
    LANES = 16
};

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

/* Fletcher's sums in independent lanes, which vectorise and so keep up with the copy itself. */
SH_VECTOR_CLONES static uint64_t checksum_rows(const unsigned char *bytes, size_t rows)
{
    typedef uint64_t lanes __attribute__((vector_size(32)));
    enum { VECTORS = LANES * sizeof(uint64_t) / sizeof(lanes) };
    lanes sums[VECTORS] = {0}, sums_of_sums[VECTORS] = {0};
    for (size_t row = 0; row < rows; row++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < VECTORS; i++, bytes += sizeof(lanes)) {
            lanes words;
            memcpy(&words, bytes, sizeof words);
            /* Without the shift, changes to an even number of sign bits could cancel. */
            sums[i] += words ^ words >> 32;
            sums_of_sums[i] += sums[i];
        }
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < LANES; i++)
        hash = sh_hash_mix(hash, sums[i / 4][i % 4] * 3 + sums_of_sums[i / 4][i % 4] * 2);
    return hash;
}

static uint64_t checksum(const unsigned char *bytes, size_t size)
{
    size_t rows = size / (LANES * sizeof(uint64_t)), at = rows * LANES * sizeof(uint64_t);
    uint64_t hash = rows ? checksum_rows(bytes, rows) : 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = sh_hash_mix(hash, word);
    }
    for (; at < size; at++)
        hash = sh_hash_mix(hash, bytes[at]);
    return hash;
}

/* Freeing a buffer of any size may give its pages back. `known` is the pages last found mapped,
 * which spare the next puts from them the system call. */
static bool is_mapped(const void *start, size_t bytes, struct sh_checked_range *known)
{
    struct sh_place place;
    size_t offset = (uintptr_t)start - known->start;
    if ((offset < known->bytes && bytes <= known->bytes - offset) ||
        sh_tools.runtime->locate(start, bytes, &place))
        return true;
    size_t page = sh_page_size(), slack = (uintptr_t)start % page;
    *known = (struct sh_checked_range){(uintptr_t)start - slack,
                                       (bytes + slack + page - 1) / page * page};
    return msync((char *)start - slack, known->bytes, MS_ASYNC) == 0 || errno != ENOMEM;
}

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
        else if (!is_mapped(put->call.source, bytes, &mapped))
            fate = "was freed";
        else if (checksum(put->call.source, bytes) != put->checksum)
            fate = "changed";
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
                              checksum(call->source, sh_call_bytes(call))};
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
