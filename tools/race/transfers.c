#include "tools/race/transfers.h"

#include "tools/race/local.h"
#include "tools/race/releases.h"
#include "tools/race/sites.h"
#include "tools/record/array.h"
#include "tools/record/handles.h"
#include "tools/record/job.h"

#include <pthread.h>

enum { MOST_FETCHES = 4096 };

/* The non-blocking fetches that await a quiet. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct fetch {
    const void *word;
    unsigned bytes, context;
    int owner;
} * fetches;
static _Atomic size_t fetch_count; /* read without the lock, to skip an empty list */
static size_t fetch_capacity;

static struct sh_blocks blocks_of(const struct sh_call *call, const void *start, bool is_dest)
{
    const struct sh_details *details = call->details;
    size_t size = call->routine->element_size;
    ptrdiff_t stride = !details ? 0 : is_dest ? details->dest_stride : details->source_stride;
    if (!stride || (size_t)stride == details->block)
        return (struct sh_blocks){start, sh_call_bytes(call), 1, 0};
    return (struct sh_blocks){start, sh_times(details->block, size), stride < 0 ? 0 : call->count,
                              sh_times((size_t)stride, size)};
}

static bool touch_remotely(struct sh_agent *agent, struct sh_deed deed, enum sh_manner manner,
                           struct sh_blocks blocks)
{
    deed.manner = manner;
    struct sh_access access = sh_agent_access(agent, deed, sh_tools.me);
    return sh_outbox_visit(agent, deed.target, &access, SH_CHECK_AND_REMEMBER, blocks);
}

static void touch_locally(struct sh_agent *agent, struct sh_deed deed, enum sh_manner manner,
                          struct sh_blocks blocks)
{
    if (sh_manners[manner].finish == SH_AT_RETURN)
        deed = (struct sh_deed){.site = deed.site};
    deed.manner = manner;
    sh_local_touch(agent, deed, blocks);
}

static struct sh_release release_by(struct sh_deed deed, unsigned slot)
{
    return (struct sh_release){
        .owner = deed.target, .slot = slot, .context = deed.context, .is_unfinished = true};
}

static void update_signal(struct sh_agent *agent, struct sh_deed deed,
                          const struct sh_details *details)
{
    struct sh_release release = release_by(deed, deed.signal - 1U);
    release.has_payload = true;
    deed.signal = 0;
    deed.type = SH_TYPE_OF(*details->signal);
    deed.signal_update = details->sig_op == SHMEM_SIGNAL_ADD ? SH_ADDS_SIGNAL : SH_SETS_SIGNAL;
    if (touch_remotely(agent, deed, SH_UPDATE,
                       (struct sh_blocks){details->signal, sizeof *details->signal, 1, 0}))
        sh_release(agent, release);
}

/* Any put may be a flag. */
static void put(struct sh_agent *agent, const struct sh_call *call, struct sh_deed deed)
{
    bool has_signal = call->details && call->details->signal;
    if (has_signal)
        deed.signal = (uint16_t)(sh_slot_of(call->details->signal) + 1);
    struct sh_deed payload = deed;
    payload.is_bulk = call->count > 1 && !has_signal;
    if (touch_remotely(agent, payload, SH_PUT, blocks_of(call, call->dest, true))) {
        if (!call->routine->is_on_word)
            touch_locally(agent, deed,
                          call->routine->kind == SH_CALL_PUT_NBI ? SH_PUT_NBI_SOURCE : SH_READ,
                          blocks_of(call, call->source, false));
        if (!has_signal && sh_call_bytes(call) <= sizeof(uint64_t))
            sh_release(agent, release_by(deed, sh_slot_of(call->dest)));
        if (payload.is_bulk)
            sh_release(agent, release_by(deed, SH_BULK_SLOT));
    }
    if (has_signal)
        update_signal(agent, deed, call->details);
}

static void get(struct sh_agent *agent, const struct sh_call *call, struct sh_deed deed)
{
    bool is_nonblocking = call->routine->is_nonblocking;
    struct sh_blocks source = blocks_of(call, call->source, false);
    bool is_valid =
        touch_remotely(agent, deed, is_nonblocking ? SH_GET_NBI : SH_READ, source) ||
        (source.count == 1 && sh_tools.runtime->is_constant(source.start, source.bytes));
    if (is_valid && !call->routine->is_on_word)
        touch_locally(agent, deed, is_nonblocking ? SH_NBI_RESULT : SH_WRITE,
                      blocks_of(call, call->dest, true));
}

/* The fetched value shows that earlier writes have arrived, which their owner has to be told. */
static void learn_from(struct sh_agent *agent, struct fetch fetch)
{
    if (!sh_acquire(agent, fetch.owner, sh_slot_of(fetch.word)))
        return;
    struct sh_access access =
        sh_agent_access(agent, (struct sh_deed){.manner = SH_FETCH_NBI}, sh_tools.me);
    sh_outbox_visit(agent, fetch.owner, &access, SH_OBSERVE,
                    (struct sh_blocks){fetch.word, fetch.bytes, 1, 0});
    sh_tools.runtime->quiet_stream();
}

void sh_transfers_are_complete(struct sh_agent *agent, unsigned context)
{
    if (!fetch_count)
        return;
    pthread_mutex_lock(&lock);
    struct fetch *complete = sh_alloc(fetch_count, sizeof *complete);
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < fetch_count; i++)
        *(fetches[i].context == context ? &complete[count++] : &fetches[kept++]) = fetches[i];
    fetch_count = kept;
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < count; i++)
        learn_from(agent, complete[i]);
    free(complete);
}

static void await_quiet(struct sh_agent *agent, struct fetch fetch)
{
    pthread_mutex_lock(&lock);
    fetches = sh_array_reserve(fetches, &fetch_capacity, fetch_count + 1, sizeof fetch);
    fetches[fetch_count++] = fetch;
    pthread_mutex_unlock(&lock);
    if (fetch_count < MOST_FETCHES)
        return;
    sh_tools.runtime->quiet_stream(); /* learning early bounds the list, and can only hide a race */
    sh_transfers_are_complete(agent, fetch.context);
}

static const void *word_of(const struct sh_call *call)
{
    return call->source ? call->source : call->dest;
}

static void atomic(struct sh_agent *agent, const struct sh_call *call, struct sh_deed deed)
{
    const struct sh_routine *routine = call->routine;
    struct sh_blocks word = {word_of(call), routine->element_size, 1, 0};
    bool only_reads = call->source;
    struct sh_deed remote = deed;
    remote.type = routine->type;
    remote.signal_update = routine->signal_update;
    enum sh_manner manner = routine->has_result ? (only_reads ? SH_FETCH : SH_FETCH_UPDATE)
                                                : (only_reads ? SH_FETCH_NBI : SH_UPDATE);
    if (!touch_remotely(agent, remote, manner, word))
        return;
    if (call->details)
        touch_locally(agent, deed, SH_NBI_RESULT,
                      (struct sh_blocks){call->details->fetch, word.bytes, 1, 0});
    struct sh_release release = release_by(deed, sh_slot_of(word.start));
    release.is_unfinished = !routine->has_result;
    if (!only_reads)
        sh_release(agent, release);
}

static const struct sh_handle *context_of(const struct sh_call *call)
{
    static const struct sh_handle first = {.number = 0};
    return call->ctx == SHMEM_CTX_DEFAULT ? &first : sh_handles_context(call->ctx);
}

void sh_transfer_begins(struct sh_agent *agent, const struct sh_call *call)
{
    int target = sh_handles_target_of(call);
    if (target < 0)
        return;
    const struct sh_handle *context = context_of(call);
    struct sh_deed deed = {.target = (uint16_t)target,
                           .site = sh_site_number(call->routine, call->stack),
                           .context = context->number % SH_RACE_CONTEXTS,
                           .is_of_shared_team = context->is_of_shared_team};
    if (call->routine->kind == SH_CALL_ATOMIC)
        atomic(agent, call, deed);
    else if (call->routine->kind == SH_CALL_GET)
        get(agent, call, deed);
    else
        put(agent, call, deed);
}

void sh_transfer_has_returned(struct sh_agent *agent, const struct sh_call *call)
{
    if (call->routine->kind != SH_CALL_ATOMIC || (!call->routine->has_result && !call->details))
        return;
    struct fetch fetch = {word_of(call), call->routine->element_size,
                          context_of(call)->number % SH_RACE_CONTEXTS, sh_handles_target_of(call)};
    if (call->details)
        await_quiet(agent, fetch);
    else
        learn_from(agent, fetch);
}
