/* Each thread counts for itself, so counts are exact without atomics. */
#include "tools/profile/profile.h"

#include "base/machine.h"
#include "tools/record/array.h"
#include "tools/record/blocks.h"
#include "tools/record/handles.h"
#include "tools/record/hash.h"
#include "tools/record/job.h"
#include "tools/record/symbols.h"
#include "tools/record/threads.h"

#include <stdio.h>
#include <unistd.h>

struct site {
    const struct sh_routine *routine; /* NULL in an empty slot */
    const void *caller;
    uint64_t calls, bytes, ns;
};

struct sh_counters {
    struct site *sites; /* an open hash table, at most half full */
    size_t site_count, site_slots;
    uint64_t sizes[SH_SIZE_CLASSES][SH_TRANSFER_KINDS];
    struct sh_transfer_counts traffic[]; /* by target */
};

enum { FIRST_SITE_SLOTS = 64 };

static atomic_bool paused; /* by shmem_pcontrol */

/* A stopwatch of the time recorded. It runs between init and finalize, unless paused. */
static pthread_mutex_t stopwatch_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t recorded_ns, running_since_ns;

static void run_stopwatch(bool on)
{
    pthread_mutex_lock(&stopwatch_lock);
    uint64_t now_ns = sh_now_ns();
    if (running_since_ns)
        recorded_ns += now_ns - running_since_ns;
    running_since_ns = on ? now_ns : 0;
    pthread_mutex_unlock(&stopwatch_lock);
}

void sh_profile_switch(bool on)
{
    atomic_store(&paused, !on);
    run_stopwatch(on && sh_tools_are_connected());
}

void sh_profile_start(struct sh_thread *thread)
{
    if (atomic_load_explicit(&paused, memory_order_relaxed))
        return;
    if (SH_UNLIKELY(!sh_tools_are_connected()))
        run_stopwatch(true);
    thread->started_ns = sh_now_ns();
}

static struct site *slot_for(const struct sh_counters *counters, const struct sh_routine *routine,
                             const void *caller)
{
    for (size_t i = sh_hash_mix(0, (uintptr_t)caller);; i++) {
        struct site *site = &counters->sites[i & (counters->site_slots - 1)];
        if (!site->routine || (site->routine == routine && site->caller == caller))
            return site;
    }
}

static void grow_sites(struct sh_counters *counters)
{
    struct site *old = counters->sites;
    size_t old_slots = counters->site_slots;
    counters->site_slots = old ? 2 * old_slots : FIRST_SITE_SLOTS;
    counters->sites = sh_alloc(counters->site_slots, sizeof *old);
    for (size_t i = 0; i < old_slots; i++) {
        if (old[i].routine)
            *slot_for(counters, old[i].routine, old[i].caller) = old[i];
    }
    free(old);
}

static void add_to_site(struct sh_counters *counters, struct site more)
{
    if (2 * counters->site_count >= counters->site_slots)
        grow_sites(counters);
    struct site *site = slot_for(counters, more.routine, more.caller);
    counters->site_count += !site->routine;
    *site = (struct site){more.routine, more.caller, site->calls + more.calls,
                          site->bytes + more.bytes, site->ns + more.ns};
}

static struct sh_counters *new_counters(void)
{
    return sh_alloc(1, sizeof(struct sh_counters) +
                           (size_t)sh_tools.npes * sizeof(struct sh_transfer_counts));
}

static void add_traffic(struct sh_counters *counters, int pe, enum sh_transfer_kind kind,
                        size_t bytes)
{
    counters->traffic[pe].operations[kind]++;
    counters->traffic[pe].bytes[kind] += bytes;
    counters->sizes[bytes <= 1 ? bytes : 65 - (size_t)__builtin_clzll(bytes - 1)][kind]++;
}

/* False if the call is not being profiled. */
static bool stop_timing(struct sh_thread *thread, uint64_t *ns)
{
    if (!thread->started_ns)
        return false;
    *ns = sh_now_ns() - thread->started_ns;
    thread->started_ns = 0;
    if (!thread->counters && sh_tools.npes) /* or init has failed */
        thread->counters = new_counters();
    return thread->counters;
}

void sh_profile_interrupt(struct sh_thread *thread)
{
    uint64_t ns;
    if (stop_timing(thread, &ns))
        add_to_site(thread->counters, (struct site){thread->routine, thread->caller, 0, 0, ns});
}

void sh_profile_count(const struct sh_call *call, struct sh_thread *thread)
{
    uint64_t ns;
    if (!stop_timing(thread, &ns))
        return;
    enum sh_call_kind kind = call->routine->kind;
    size_t bytes = kind == SH_CALL_WAIT || kind == SH_CALL_TEST ? 0 : sh_call_bytes(call);
    add_to_site(thread->counters, (struct site){call->routine, call->caller, 1, bytes, ns});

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

static void add_counters(struct sh_counters *sum, const struct sh_counters *more)
{
    for (size_t i = 0; i < more->site_slots; i++) {
        if (more->sites[i].routine)
            add_to_site(sum, more->sites[i]);
    }
    for (int kind = 0; kind < SH_TRANSFER_KINDS; kind++) {
        for (int size = 0; size < SH_SIZE_CLASSES; size++)
            sum->sizes[size][kind] += more->sizes[size][kind];
        for (int pe = 0; pe < sh_tools.npes; pe++) {
            sum->traffic[pe].operations[kind] += more->traffic[pe].operations[kind];
            sum->traffic[pe].bytes[kind] += more->traffic[pe].bytes[kind];
        }
    }
}

static enum sh_activity activity_of(enum sh_call_kind kind)
{
    switch (kind) {
    case SH_CALL_QUIET:
        return SH_IN_QUIET;
    case SH_CALL_WAIT:
    case SH_CALL_TEST:
        return SH_IN_WAITS;
    case SH_CALL_TEST_REQUEST:
    case SH_CALL_WAIT_REQUEST:
        return SH_IN_COLLECTIVES;
    case SH_CALL_SET_LOCK:
    case SH_CALL_TEST_LOCK:
    case SH_CALL_CLEAR_LOCK:
        return SH_IN_LOCKS;
    default:
        return kind <= SH_CALL_LAST_TRANSFER      ? SH_IN_TRANSFERS
               : kind >= SH_CALL_FIRST_COLLECTIVE ? SH_IN_COLLECTIVES
                                                  : SH_IN_OTHER_CALLS;
    }
}

static void copy_sites(struct sh_pe_profile *profile, const struct sh_counters *counters)
{
    for (size_t i = 0; i < counters->site_slots; i++) {
        const struct site *site = &counters->sites[i];
        if (!site->routine)
            continue;
        struct sh_site_profile *copy = &sh_profile_sites(profile)[profile->site_count++];
        *copy =
            (struct sh_site_profile){.calls = site->calls, .bytes = site->bytes, .ns = site->ns};
        snprintf(copy->routine, sizeof copy->routine, "%s", site->routine->name);
        snprintf(copy->site, sizeof copy->site, "%.159s", sh_site_text(site->caller).text);
        profile->ns[activity_of(site->routine->kind)] += site->ns;
    }
}

struct sh_pe_profile *sh_profile_snapshot(void)
{
    run_stopwatch(false);
    struct sh_counters *sum = new_counters();
    for (const struct sh_thread *thread = sh_threads_first(); thread; thread = thread->next) {
        if (thread->counters)
            add_counters(sum, thread->counters);
    }
    struct sh_pe_profile most = {.site_count = sum->site_count,
                                 .target_count = (uint64_t)sh_tools.npes};
    struct sh_pe_profile *profile = sh_alloc(1, sh_profile_bytes(&most));
    gethostname(profile->host, sizeof profile->host - 1);
    profile->recorded_ns = recorded_ns;
    profile->peak_heap_bytes = sh_blocks_peak();
    memcpy(profile->sizes, sum->sizes, sizeof sum->sizes);
    copy_sites(profile, sum);
    for (int pe = 0; pe < sh_tools.npes; pe++) {
        const uint64_t *operations = sum->traffic[pe].operations;
        if (operations[SH_PUTS] || operations[SH_GETS] || operations[SH_ATOMICS])
            sh_profile_targets(profile)[profile->target_count++] =
                (struct sh_target_profile){(uint64_t)pe, sum->traffic[pe]};
    }
    free(sum->sites);
    free(sum);
    return profile;
}
