/* Timing and counting each call. */
#include "tools/profile/profile.h"

#include "base/machine.h"
#include "base/settings.h"
#include "tools/profile/counters.h"
#include "tools/record/handles.h"
#include "tools/record/job.h"

static atomic_bool paused; /* by shmem_pcontrol */

/* A stopwatch of the time recorded. It runs between init and finalize, unless paused. */
static pthread_mutex_t stopwatch_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t recorded_ns, running_since_ns;

uint64_t sh_profile_run_stopwatch(bool on)
{
    pthread_mutex_lock(&stopwatch_lock);
    uint64_t now_ns = sh_now_ns();
    if (running_since_ns)
        recorded_ns += now_ns - running_since_ns;
    running_since_ns = on ? now_ns : 0;
    uint64_t total_ns = recorded_ns;
    pthread_mutex_unlock(&stopwatch_lock);
    return total_ns;
}

void sh_profile_switch(bool on)
{
    atomic_store(&paused, !on);
    sh_profile_run_stopwatch(on && sh_tools_are_connected());
}

void sh_profile_start(struct sh_thread *thread)
{
    if (atomic_load_explicit(&paused, memory_order_relaxed))
        return;
    if (SH_UNLIKELY(!sh_tools_are_connected()))
        sh_profile_run_stopwatch(true);
    atomic_store_explicit(&thread->started_ns, sh_now_ns(), memory_order_relaxed);
}

static struct sh_site_counts *add_site(struct sh_thread *thread, const struct sh_span *span)
{
    pthread_mutex_lock(&thread->lock);
    if (!thread->counters)
        thread->counters = sh_counters_create(sh_tools.npes);
    struct sh_site_counts *site = sh_counters_site(thread->counters, span->routine, span->stack);
    pthread_mutex_unlock(&thread->lock);
    return site;
}

/* Gives the time since the start to a site. NULL if the call is not being profiled. */
static struct sh_site_counts *stop_timing(struct sh_thread *thread, struct sh_span span)
{
    span.start_ns = atomic_load_explicit(&thread->started_ns, memory_order_relaxed);
    atomic_store_explicit(&thread->started_ns, 0, memory_order_relaxed);
    if (!span.start_ns || !sh_tools.npes) /* or init has failed */
        return NULL;
    span.end_ns = sh_now_ns();
    struct sh_site_counts *site =
        thread->counters ? sh_counters_find_site(thread->counters, span.routine, span.stack) : NULL;
    if (!site)
        site = add_site(thread, &span);
    sh_count_add(&site->calls, span.calls);
    sh_count_add(&site->ns, span.end_ns - span.start_ns);
    if (sh_settings.timeline) {
        pthread_mutex_lock(&thread->lock);
        sh_timeline_add(&thread->counters->timeline, sh_timeline_capacity(sh_tools.npes), span);
        pthread_mutex_unlock(&thread->lock);
    }
    return site;
}

void sh_profile_interrupt(struct sh_thread *thread)
{
    stop_timing(thread, (struct sh_span){.routine = thread->routine, .stack = thread->stack});
}

static void add_traffic(struct sh_counters *counters, int pe, enum sh_transfer_kind kind,
                        size_t bytes)
{
    sh_count_add(&counters->targets[pe].traffic.operations[kind], 1);
    sh_count_add(&counters->targets[pe].traffic.bytes[kind], bytes);
    sh_count_add(
        &counters->sizes[bytes <= 1 ? bytes : 65 - (size_t)__builtin_clzll(bytes - 1)][kind], 1);
}

/* What this PE contributes to each member's result, by whichever route the algorithm takes. */
static void add_contributions(struct sh_counters *counters, const struct sh_call *call,
                              size_t bytes)
{
    enum sh_call_kind kind = call->routine->kind;
    const struct sh_handle *group = sh_handles_group_of(call);
    if (!group || (kind == SH_CALL_BROADCAST && call->pe != group->rank))
        return;
    for (int rank = 0; rank < group->members.size; rank++) {
        size_t share = kind == SH_CALL_ALLTOALLV ? call->details->parcels[rank] : bytes;
        if (!share || rank == group->rank)
            continue;
        struct sh_target_profile *target = &counters->targets[sh_pe_set_at(&group->members, rank)];
        sh_count_add(&target->collectives, 1);
        sh_count_add(&target->collective_bytes, share);
    }
}

void sh_profile_count(const struct sh_call *call, struct sh_thread *thread)
{
    struct sh_site_counts *site = stop_timing(
        thread, (struct sh_span){.calls = 1, .routine = call->routine, .stack = call->stack});
    if (!site)
        return;
    enum sh_call_kind kind = call->routine->kind;
    size_t bytes = kind == SH_CALL_WAIT || kind == SH_CALL_TEST ? 0 : sh_call_bytes(call);
    sh_count_add(&site->bytes, bytes);
    if (kind >= SH_CALL_BROADCAST && bytes)
        add_contributions(thread->counters, call, bytes);

    int pe = kind <= SH_CALL_LAST_TRANSFER ? sh_handles_target_of(call) : -1;
    if (pe < 0)
        return;
    add_traffic(thread->counters, pe,
                kind == SH_CALL_ATOMIC ? SH_ATOMICS
                : kind == SH_CALL_GET  ? SH_GETS
                                       : SH_PUTS,
                bytes);
    if (call->details && call->details->signal)
        add_traffic(thread->counters, pe, SH_ATOMICS, sizeof *call->details->signal);
}
