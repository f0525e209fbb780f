/* The checks that one PE can make by itself. */
#include "tools/check/check.h"

#include "tools/check/collectives.h"
#include "tools/check/exchange.h"
#include "tools/check/memory.h"
#include "tools/check/misuse.h"
#include "tools/check/pending.h"
#include "tools/check/requests.h"
#include "tools/record/handles.h"
#include "tools/record/locks.h"
#include "tools/record/symbols.h"

static void check_live(const struct sh_call *call, const struct sh_handle *handle, const char *what)
{
    if (!handle)
        sh_misuse(call, "this %s was never created; check that the handle is initialised", what);
    if (atomic_load(&handle->live))
        return;
    if (handle->destroyed_at)
        sh_misuse(call, "this %s was destroyed at %s; destroy it after its last use", what,
                  sh_site_text(handle->destroyed_at).text);
    sh_misuse(call, "this %s was destroyed by shmem_finalize; create it again", what);
}

static struct sh_handle *live_context(const struct sh_call *call)
{
    struct sh_handle *context = sh_handles_context(call->ctx);
    check_live(call, context, "context");
    return context;
}

static bool reaches_target(const struct sh_call *call)
{
    const struct sh_details *details = call->details;
    if (!details || call->routine->kind == SH_CALL_ATOMIC)
        return call->count;
    return details->signal || (call->count && details->block);
}

SH_INLINE void check_target(const struct sh_call *call)
{
    int size = sh_tools.npes;
    if (SH_UNLIKELY(call->ctx != SHMEM_CTX_DEFAULT)) {
        if (call->ctx == SHMEM_CTX_INVALID)
            sh_misuse(call, "the context is invalid; check that its creation succeeded");
        size = live_context(call)->members.size;
    }
    if (SH_UNLIKELY((unsigned)call->pe >= (unsigned)size) && reaches_target(call))
        sh_misuse(call, "there is no PE %d; use 0 to %d", call->pe, size - 1);
}

static void check_copy_within_pe(const struct sh_call *call, struct sh_argument_range dest,
                                 struct sh_argument_range source)
{
    /* A loop over all PEs that copies a buffer onto itself is harmless, and common. */
    if (dest.start != source.start && sh_handles_target_of(call) == sh_tools.me)
        sh_check_disjoint(call, dest, source);
}

static void check_strided(const struct sh_call *call)
{
    const struct sh_details *details = call->details;
    struct sh_argument_range dest = {"dest", call->dest,
                                     sh_strided_span(call, call->count, details->dest_stride)};
    struct sh_argument_range source = {"source", call->source,
                                       sh_strided_span(call, call->count, details->source_stride)};
    bool is_get = call->routine->kind == SH_CALL_GET;
    sh_check_symmetric(call, is_get ? source : dest);
    sh_check_local(call, is_get ? dest : source);
    if (!sh_has_gaps(call, call->count))
        check_copy_within_pe(call, dest, source);
}

static void check_signal(const struct sh_call *call, struct sh_argument_range dest)
{
    struct sh_argument_range signal = {"sig_addr", call->details->signal, sizeof(uint64_t)};
    sh_check_words(call, signal, signal.bytes);
    sh_check_disjoint(call, dest, signal);
}

static void check_contiguous(const struct sh_call *call)
{
    if (call->details && !call->details->signal) {
        check_strided(call);
        return;
    }
    size_t bytes = sh_call_bytes(call);
    struct sh_argument_range dest = {"dest", call->dest, bytes},
                             source = {"source", call->source, bytes};
    enum sh_call_kind kind = call->routine->kind;
    sh_check_symmetric(call, kind == SH_CALL_GET ? source : dest);
    sh_check_local(call, kind == SH_CALL_GET ? dest : source);
    check_copy_within_pe(call, dest, source);
    if (call->details)
        check_signal(call, dest);
    if (kind == SH_CALL_PUT_NBI && bytes && !sh_tools.runtime->is_device_memory(call->source))
        sh_pending_add(live_context(call), call);
}

static bool may_bring_answer(const struct sh_routine *routine)
{
    enum sh_call_kind kind = routine->kind;
    if (kind <= SH_CALL_LAST_TRANSFER)
        return kind == SH_CALL_GET || routine->has_result;
    return kind == SH_CALL_TEST || kind == SH_CALL_TEST_LOCK || kind == SH_CALL_TEST_REQUEST ||
           kind >= SH_CALL_FIRST_BLOCKING;
}

void sh_check_announced_puts(const struct sh_routine *routine)
{
    if (SH_UNLIKELY(sh_pending_await_answers) && may_bring_answer(routine))
        sh_pending_complete_announced();
}

void sh_check_transfer(const struct sh_call *call)
{
    check_target(call);
    sh_check_announced_puts(call->routine);
    size_t size = call->routine->element_size;
    bool reads = call->source || call->routine->kind == SH_CALL_GET;
    struct sh_argument_range word = {reads ? "source" : "dest", reads ? call->source : call->dest,
                                     size};
    if (call->routine->kind == SH_CALL_ATOMIC) {
        sh_check_words(call, word, size);
        if (call->details)
            sh_check_local(call, (struct sh_argument_range){"fetch", call->details->fetch, size});
    } else if (call->routine->is_on_word) {
        sh_check_symmetric(call, word);
    } else {
        check_contiguous(call);
    }
}

static void check_handles(const struct sh_call *call)
{
    if (call->ctx != SHMEM_CTX_INVALID && call->ctx != SHMEM_CTX_DEFAULT)
        live_context(call);
    if (!call->details)
        return;
    if (call->details->team != SHMEM_TEAM_INVALID)
        check_live(call, sh_handles_team(call->details->team), "team");
    if (call->details->other_team != SHMEM_TEAM_INVALID)
        check_live(call, sh_handles_team(call->details->other_team), "destination team");
}

static void check_awaited(const struct sh_call *call)
{
    const struct sh_details *details = call->details;
    size_t bytes = sh_call_bytes(call);
    sh_check_words(call, (struct sh_argument_range){"ivar", call->dest, bytes},
                   call->routine->element_size);
    if (!details)
        return;
    if (details->status)
        sh_check_local(call, (struct sh_argument_range){"status", details->status,
                                                        sh_times(call->count, sizeof(int))});
    if (details->has_indices)
        sh_check_local(call, (struct sh_argument_range){"indices", details->indices,
                                                        sh_times(call->count, sizeof(size_t))});
    if (details->has_vector)
        sh_check_local(call, (struct sh_argument_range){"cmp_values", details->values, bytes});
}

static void check_lock(const struct sh_call *call)
{
    size_t size = sh_call_sync_word(call);
    sh_check_words(call, (struct sh_argument_range){"lock", call->dest, size}, size);
    const void *taken_at = sh_locks_taken_at(call->dest);
    if (call->routine->kind == SH_CALL_CLEAR_LOCK && !taken_at)
        sh_misuse(call, "this PE does not hold the lock; only the PE that set it may clear it");
    /* Another thread or iteration may be about to clear it. */
    if (call->routine->kind == SH_CALL_SET_LOCK && taken_at && !sh_threads_are_in_use() &&
        !sh_tools.runtime->is_in_iteration())
        sh_misuse(call, "this PE has held the lock since %s; clear it before setting it again",
                  sh_site_text(taken_at).text);
}

static void check_block_to_free(const struct sh_call *call)
{
    struct sh_block block;
    bool found = sh_blocks_find((uintptr_t)call->source, &block);
    if (found && block.freed_at)
        sh_misuse(call, "the block was already freed at %s; free it once",
                  sh_site_text(block.freed_at).text);
    if (!found || block.start != (uintptr_t)call->source)
        sh_misuse(call, "ptr is not the start of a block; pass what the allocation returned");
    sh_check_block_has_no_request(call, &block);
}

/* The call completes puts, so their sources must have lasted until now. */
static void check_completed_puts(const struct sh_call *call, const struct sh_thread *thread)
{
    enum sh_call_kind kind = call->routine->kind;
    if (kind == SH_CALL_QUIET || kind == SH_CALL_DESTROY_CONTEXT) {
        if (call->ctx != SHMEM_CTX_INVALID && (!call->details || call->count))
            sh_pending_complete(live_context(call), call->details ? call->details->pes : NULL,
                                call->count);
    } else if (kind == SH_CALL_FINALIZE && sh_tools_open_inits() == 1) {
        for (struct sh_handle *handle = sh_handles_first(); handle; handle = handle->next)
            sh_pending_complete(handle, NULL, 0);
    } else if (kind == SH_CALL_BARRIER || kind == SH_CALL_CLEAR_LOCK || kind == SH_CALL_FINALIZE ||
               (kind == SH_CALL_ALLOCATE && thread->group)) {
        sh_pending_complete(sh_handles_context(SHMEM_CTX_DEFAULT), NULL, 0);
    }
}

/* Destroying a team destroys its contexts, which completes their puts. */
static void check_contexts_of(shmem_team_t team)
{
    if (team == SHMEM_TEAM_WORLD || team == SHMEM_TEAM_SHARED)
        return;
    for (struct sh_handle *handle = sh_handles_first(); handle; handle = handle->next) {
        /* Live first: a record that is used again has its new team by then. */
        if (handle->kind == SH_HANDLE_CONTEXT && atomic_load(&handle->live) &&
            handle->team == team) {
            sh_pending_complete(handle, NULL, 0);
            sh_pending_forget(handle);
        }
    }
}

void sh_check_before(const struct sh_call *call, const struct sh_thread *thread)
{
    enum sh_call_kind kind = call->routine->kind;
    check_handles(call);
    if (kind == SH_CALL_LOCAL || kind == SH_CALL_INIT)
        return;
    if (kind == SH_CALL_WAIT || kind == SH_CALL_TEST)
        check_awaited(call);
    if (kind == SH_CALL_SET_LOCK || kind == SH_CALL_TEST_LOCK || kind == SH_CALL_CLEAR_LOCK)
        check_lock(call);
    if (kind == SH_CALL_ALLOCATE && call->source)
        check_block_to_free(call);
    check_completed_puts(call, thread);
    if (kind == SH_CALL_FENCE && call->ctx != SHMEM_CTX_INVALID)
        sh_pending_fence(live_context(call));
    sh_check_announced_puts(call->routine);
    if (kind == SH_CALL_TEST_REQUEST || kind == SH_CALL_WAIT_REQUEST)
        sh_check_pending_request(call);
    if (thread->group && call->routine->starts_request)
        sh_check_start(call, sh_handles_team(call->details->team));
    else if (thread->group)
        sh_check_collective_before(call, thread->group);
    if (kind == SH_CALL_DESTROY_TEAM)
        check_contexts_of(call->details->team);
    if (kind == SH_CALL_DESTROY_CONTEXT && call->ctx != SHMEM_CTX_INVALID)
        sh_pending_forget(live_context(call));
}

void sh_check_after(const struct sh_call *call, const struct sh_thread *thread)
{
    if (thread->group)
        sh_check_collective_after(call, thread->group);
}

void sh_check_connect(void)
{
    sh_exchange_start();
}

void sh_check_disconnect(void)
{
    sh_exchange_stop();
    for (struct sh_handle *handle = sh_handles_first(); handle; handle = handle->next)
        sh_pending_forget(handle);
}
