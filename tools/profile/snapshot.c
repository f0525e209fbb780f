#include "tools/profile/snapshot.h"

#include "base/machine.h"
#include "base/settings.h"
#include "tools/profile/counters.h"
#include "tools/profile/profile.h"
#include "tools/record/array.h"
#include "tools/record/blocks.h"
#include "tools/record/job.h"
#include "tools/record/symbols.h"

#include <stdio.h>
#include <unistd.h>

struct sum {
    struct sh_counters *counters;
    struct thread_span {
        struct sh_span span;
        uint32_t thread;
    } * spans;
    size_t span_count, span_capacity;
};

static void add_counters(struct sh_counters *sum, const struct sh_counters *more)
{
    for (const struct sh_site_counts *site = more->sites; site < more->sites + more->site_slots;
         site++) {
        if (!site->routine)
            continue;
        struct sh_site_counts *total = sh_counters_site(sum, site->routine, site->stack);
        total->calls += sh_count_of(&site->calls);
        total->bytes += sh_count_of(&site->bytes);
        total->ns += sh_count_of(&site->ns);
    }
    for (int kind = 0; kind < SH_TRANSFER_KINDS; kind++)
        for (int size = 0; size < SH_SIZE_CLASSES; size++)
            sum->sizes[size][kind] += sh_count_of(&more->sizes[size][kind]);
    for (int pe = 0; pe < sh_tools.npes; pe++) {
        struct sh_target_profile *total = &sum->targets[pe];
        const struct sh_target_profile *target = &more->targets[pe];
        for (int kind = 0; kind < SH_TRANSFER_KINDS; kind++) {
            total->traffic.operations[kind] += sh_count_of(&target->traffic.operations[kind]);
            total->traffic.bytes[kind] += sh_count_of(&target->traffic.bytes[kind]);
        }
        total->collectives += sh_count_of(&target->collectives);
        total->collective_bytes += sh_count_of(&target->collective_bytes);
    }
}

static void add_span(struct sum *sum, struct sh_span span, uint32_t thread)
{
    sum->spans =
        sh_array_reserve(sum->spans, &sum->span_capacity, sum->span_count + 1, sizeof *sum->spans);
    sum->spans[sum->span_count++] = (struct thread_span){span, thread};
}

/* In a hang, that call is what matters. */
static void add_call_under_way(struct sum *sum, const struct sh_thread *thread, uint32_t number)
{
    struct sh_span span = {.start_ns = thread->started_ns, .calls = 1};
    span.routine = thread->routine;
    span.stack = thread->stack;
    span.end_ns = sh_now_ns();
    if (!span.start_ns || !(thread->steps & 1))
        return;
    struct sh_site_counts *site = sh_counters_site(sum->counters, span.routine, span.stack);
    site->calls++;
    site->ns += span.end_ns - span.start_ns;
    if (sh_settings.timeline)
        add_span(sum, span, number);
}

static struct sum add_threads(void)
{
    struct sum sum = {.counters = sh_counters_create(sh_tools.npes)};
    uint32_t number = 0;
    struct sh_thread *newest = sh_threads_first();
    for (const struct sh_thread *thread = newest; thread; thread = thread->next)
        number++;
    for (struct sh_thread *thread = newest; thread; thread = thread->next) {
        number--;
        pthread_mutex_lock(&thread->lock);
        if (thread->counters)
            add_counters(sum.counters, thread->counters);
        for (size_t i = 0; thread->counters && i < thread->counters->timeline.count; i++)
            add_span(&sum, thread->counters->timeline.spans[i], number);
        add_call_under_way(&sum, thread, number);
        pthread_mutex_unlock(&thread->lock);
    }
    return sum;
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

/* Returns the place in the profile of each slot's site, for the caller to free. */
static uint32_t *copy_sites(struct sh_pe_profile *profile, const struct sh_counters *counters)
{
    uint32_t *places = sh_alloc(counters->site_slots, sizeof *places);
    for (size_t i = 0; i < counters->site_slots; i++) {
        const struct sh_site_counts *site = &counters->sites[i];
        if (!site->routine)
            continue;
        places[i] = (uint32_t)profile->site_count++;
        struct sh_site_profile *copy = &sh_profile_sites(profile)[places[i]];
        *copy = (struct sh_site_profile){.callers = sh_stack_text(site->stack),
                                         .calls = site->calls,
                                         .bytes = site->bytes,
                                         .ns = site->ns};
        snprintf(copy->routine, sizeof copy->routine, "%s", site->routine->name);
        snprintf(copy->site, sizeof copy->site, "%.159s",
                 sh_site_text(site->stack->frames[0]).text);
        profile->ns[activity_of(site->routine->kind)] += site->ns;
    }
    return places;
}

static void copy_targets(struct sh_pe_profile *profile, const struct sh_counters *counters)
{
    for (int pe = 0; pe < sh_tools.npes; pe++) {
        struct sh_target_profile target = counters->targets[pe];
        target.pe = (uint64_t)pe;
        if (sh_has_transfers(&target) || target.collectives)
            sh_profile_targets(profile)[profile->target_count++] = target;
    }
}

/* By the time of day, which is the one clock that hosts share. */
static void copy_spans(struct sh_pe_profile *profile, const struct sum *sum, const uint32_t *places)
{
    struct timespec day;
    clock_gettime(CLOCK_REALTIME, &day);
    uint64_t offset_ns = (uint64_t)day.tv_sec * 1000000000 + (uint64_t)day.tv_nsec - sh_now_ns();
    for (size_t i = 0; i < sum->span_count; i++) {
        const struct sh_span *span = &sum->spans[i].span;
        const struct sh_site_counts *site =
            sh_counters_find_site(sum->counters, span->routine, span->stack);
        sh_profile_slices(profile)[profile->slice_count++] = (struct sh_slice){
            span->start_ns + offset_ns, span->end_ns - span->start_ns, span->calls,
            site ? places[site - sum->counters->sites] : SH_SEVERAL_SITES, sum->spans[i].thread};
    }
}

struct sh_pe_profile *sh_profile_snapshot(void)
{
    struct sum sum = add_threads();
    struct sh_pe_profile most = {.site_count = sum.counters->site_count,
                                 .target_count = (uint64_t)sh_tools.npes,
                                 .slice_count = sum.span_count};
    struct sh_pe_profile *profile = sh_alloc(1, sh_profile_bytes(&most));
    gethostname(profile->host, sizeof profile->host - 1);
    profile->recorded_ns = sh_profile_run_stopwatch(false);
    profile->peak_heap_bytes = sh_blocks_peak();
    memcpy(profile->sizes, sum.counters->sizes, sizeof profile->sizes);
    uint32_t *places = copy_sites(profile, sum.counters);
    copy_targets(profile, sum.counters);
    copy_spans(profile, &sum, places);
    free(places);
    free(sum.spans);
    free(sum.counters->sites);
    free(sum.counters);
    return profile;
}
