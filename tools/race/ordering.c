#include "tools/race/ordering.h"

#include "tools/race/buffers.h"
#include "tools/race/inbox.h"
#include "tools/race/local.h"
#include "tools/race/releases.h"
#include "tools/race/sites.h"
#include "tools/race/threads.h"
#include "tools/race/transfers.h"
#include "tools/record/handles.h"
#include "tools/record/job.h"
#include "tools/record/threads.h"

int sh_context_number(shmem_ctx_t ctx)
{
    const struct sh_handle *context = sh_handles_context(ctx);
    return context && context->live ? (int)(context->number % SH_RACE_CONTEXTS) : -1;
}

void sh_order_fence(struct sh_agent *agent, shmem_ctx_t ctx)
{
    int context = sh_context_number(ctx);
    if (context < 0)
        return;
    sh_local_finish_stores(agent);
    sh_agent_finish(agent,
                    (struct sh_subject){.context = (unsigned)context, .kind = SH_KNOWS_FENCED});
}

/* The real one would come too late for a call that goes on to release, such as a barrier. */
static void complete(struct sh_agent *agent, unsigned context)
{
    sh_tools.runtime->quiet_stream();
    sh_local_finish_stores(agent);
    sh_transfers_are_complete(agent, context);
}

void sh_order_quiet(struct sh_agent *agent, shmem_ctx_t ctx)
{
    int context = sh_context_number(ctx);
    if (context < 0)
        return;
    complete(agent, (unsigned)context);
    sh_agent_finish(agent,
                    (struct sh_subject){.context = (unsigned)context, .kind = SH_KNOWS_QUIET});
    sh_buffers_note_quiet(agent);
}

void sh_order_quiet_of_pes(struct sh_agent *agent, const struct sh_call *call)
{
    int context = sh_context_number(call->ctx);
    if (context < 0 || !call->details->pes)
        return;
    complete(agent, (unsigned)context);
    for (size_t i = 0; i < call->count; i++) {
        int target = sh_pe_set_at(&sh_handles_context(call->ctx)->members, call->details->pes[i]);
        if (target >= 0)
            sh_agent_finish(agent, (struct sh_subject){.context = (unsigned)context,
                                                       .kind = SH_KNOWS_COMPLETED,
                                                       .target = (unsigned)target});
    }
    sh_buffers_note_quiet(agent);
}

static void observe(struct sh_agent *agent, const struct sh_call *call, size_t index)
{
    size_t size = call->routine->element_size;
    const char *word = (const char *)call->dest + index * size;
    sh_acquire(agent, sh_tools.me, sh_slot_of(word));
    sh_race_take_for(agent, word);
    struct sh_deed deed = {.target = (uint16_t)sh_tools.me,
                           .site = sh_site_number(call->routine, call->stack),
                           .manner = SH_WAIT,
                           .type = call->routine->type};
    struct sh_visit visit = {sh_agent_access(agent, deed, sh_tools.me), SH_CHECK_AND_OBSERVE,
                             .clock = &agent->clock};
    sh_inbox_visit(&visit, (struct sh_range){(uintptr_t)word, (uintptr_t)word + size});
    if (visit.has_observed_bulk || sh_threads_are_in_use()) /* another may have observed it first */
        sh_acquire(agent, sh_tools.me, SH_BULK_SLOT);
}

void sh_order_wait(struct sh_agent *agent, const struct sh_call *call, const void *result)
{
    const struct sh_routine *routine = call->routine;
    const int *status = call->details ? call->details->status : NULL;
    if (routine->awaits == SH_AWAITS_ANY) {
        if (*(const size_t *)result != SIZE_MAX)
            observe(agent, call, *(const size_t *)result);
    } else if (routine->awaits == SH_AWAITS_SOME) {
        for (size_t i = 0; i < *(const size_t *)result; i++)
            observe(agent, call, call->details->indices[i]);
    } else if (routine->kind == SH_CALL_WAIT || routine->awaits == SH_AWAITS_NOTHING ||
               *(const int *)result) {
        for (size_t i = 0; i < call->count; i++)
            if (!status || !status[i])
                observe(agent, call, i);
    }
}

static int keeper_of(unsigned slot)
{
    return (int)(slot % (unsigned)sh_tools.npes);
}

void sh_order_lock_taken(struct sh_agent *agent, const void *lock)
{
    unsigned slot = sh_slot_of(lock);
    sh_acquire(agent, keeper_of(slot), slot);
}

void sh_order_lock_cleared(struct sh_agent *agent, const void *lock)
{
    unsigned slot = sh_slot_of(lock);
    sh_order_quiet(agent, SHMEM_CTX_DEFAULT);
    sh_release(agent, (struct sh_release){.owner = keeper_of(slot), .slot = slot});
}
