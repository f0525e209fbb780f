#include "launcher/prterun_placement.h"

#include "launcher/binding.h"
#include "launcher/placement.h"

#include <limits.h>
#include <stdlib.h>

static bool maps_to_parts(const struct policy *policy)
{
    return policy->map == MAP_LEVEL && policy->map_level != LEVEL_HOST;
}

static bool deals_to_parts(const struct policy *policy)
{
    return maps_to_parts(policy) && !policy->pes_per_part;
}

static const struct host_list *known_hosts(const struct options *options)
{
    return options->hosts.count ? &options->hosts : &options->allocated;
}

/* `per_host` is 0 for as many as each has slots. */
static int capacity(const struct host_list *hosts, int per_host)
{
    long count = per_host ? (long)per_host * hosts->count : hosts_total_slots(hosts);
    return count < INT_MAX ? (int)count : INT_MAX;
}

int prterun_count_pes(const struct options *options)
{
    const struct policy *policy = &options->policy;
    if (options->programs[0].npes)
        return options_total_pes(options);
    if (policy->prterun_words.count || (policy->pes_per_part && maps_to_parts(policy)))
        return 0;
    return capacity(&options->hosts, policy->pes_per_part);
}

/* prterun has one policy at a time, and -N is one. So where the hosts are known and the user has
 * another, -N becomes their slots. */
static void apply_pes_per_host(struct options *options)
{
    struct policy *policy = &options->policy;
    struct host_list *hosts = &options->hosts;
    int room = capacity(hosts, options->pes_per_host);
    if (hosts->count && options_total_pes(options) > room)
        quit(STATUS_USAGE, "%d PEs with -N %d need more than these %d hosts; name more",
             options_total_pes(options), options->pes_per_host, hosts->count);
    bool has_other = policy->map == MAP_LEVEL || policy->map == MAP_PRTERUN;
    if (!has_other && policy->prterun_words.count)
        warn_that("'%s' in --map-by has no effect beside -N", policy->prterun_words.items[0]);
    if (policy->map == MAP_LEVEL && !policy->pes_per_part && !policy->prterun_words.count &&
        hosts->count) {
        for (int i = 0; i < hosts->count; i++)
            hosts->items[i]->slots = options->pes_per_host;
        if (!options->programs[0].npes)
            options->programs[0].npes = room;
        return;
    }
    if (has_other && policy->map_text)
        warn_that(
            "--map-by %s has no effect beside -N here; give --map-by ppr:N:socket or the like "
            "alone",
            policy->map_text);
    else if (has_other)
        warn_that("with -N, PEs are bound to the first %s until it is full; give --map-by "
                  "ppr:N:%s instead",
                  policy_level_name(policy->map_level), policy_level_name(policy->map_level));
    words_free(&policy->prterun_words);
    if (policy->binding_is_implied)
        policy->bind = BIND_DEFAULT;
    policy->binding_is_implied = false;
    policy->spans_hosts = false;
    policy->map = MAP_LEVEL;
    policy->map_level = LEVEL_HOST;
    policy->pes_per_part = options->pes_per_host;
}

static struct host_load load_of(const struct options *options)
{
    const struct policy *policy = &options->policy;
    /* A host has at least one of each part, so ppr's count is the least that it gets. */
    struct host_load load = {.npes = options_total_pes(options),
                             .per_host = policy->pes_per_part,
                             .takes_turns = policy->map == MAP_LEVEL && !policy->pes_per_part &&
                                            (!maps_to_parts(policy) || policy->spans_hosts)};
    int room = capacity(known_hosts(options), load.per_host);
    if (!load.npes || (load.per_host && load.npes > room))
        load.npes = room;
    return load;
}

static bool exceeds_slots(const struct options *options)
{
    const struct host_list *hosts = known_hosts(options);
    int slots = hosts_total_slots(hosts);
    if (policy_spares_this_host(&options->policy))
        slots -= hosts_load_here(hosts, &(struct host_load){.npes = slots});
    return hosts->count && options_total_pes(options) > slots;
}

/* No flag is needed to run more PEs than slots or cores. But once allowed to, prterun starts a
 * later program on a host that an earlier one has filled, and deals all PEs to the first host's
 * parts. */
static bool may_oversubscribe(const struct options *options)
{
    const struct policy *policy = &options->policy;
    if (policy->pes_per_part || (options->program_count == 1 && !deals_to_parts(policy)))
        return true;
    if (known_hosts(options)->count)
        return exceeds_slots(options);
    return options->program_count == 1 || policy->allows_oversubscription;
}

/* Where the slots are not oshrun's to raise. */
static void map_by_slot_instead(struct policy *policy)
{
    warn_that("there are more PEs than slots, so they are spread over the hosts, not mapped by %s",
              policy_level_name(policy->map_level));
    policy->map = MAP_SLOT;
    policy->spans_hosts = false;
    if (policy->binding_is_implied)
        policy->bind = BIND_DEFAULT;
    policy->binding_is_implied = false;
}

/* prterun would refuse such a job, or pin a crowd. Only this host's cores can be counted here. */
static void unbind_if_crowded(struct options *options)
{
    enum { MOST_PES = 65535 };
    struct policy *policy = &options->policy;
    struct host_load load = load_of(options);
    int here = hosts_load_here(known_hosts(options), &load);
    if (!(policy->binding_is_implied || policy->cpus_per_pe) || !here ||
        policy->map == MAP_PRTERUN || policy_spares_this_host(policy))
        return;
    hwloc_topology_t topology = topology_load_before_exec(policy);
    if (policy->pes_per_part) /* prterun wants room for all, however few are started */
        here = placement_count_by_ppr(policy, topology);
    else if (policy->cpus_per_pe && !load.takes_turns) /* it may pass over a full host */
        here = 1;
    if (here > MOST_PES || !binding_fits(topology, policy, here)) {
        warn_that("this host has too few cores to bind its PEs as asked, so no PE is bound");
        policy->bind = BIND_NONE;
        policy->cpus_per_pe = 0;
    }
    hwloc_topology_destroy(topology);
}

static void fit_pes_to_slots(struct options *options)
{
    struct policy *policy = &options->policy;
    int *npes = &options->programs[0].npes, slots = hosts_total_slots(&options->hosts);
    if (!*npes && slots && policy->cpus_per_pe && !policy->pes_per_part)
        *npes = slots > policy->cpus_per_pe ? slots / policy->cpus_per_pe : 1;
    if (deals_to_parts(policy) && !policy->forbids_oversubscription) {
        hosts_make_room(&options->hosts, options_total_pes(options));
        if (exceeds_slots(options))
            map_by_slot_instead(policy);
    }
    if (maps_to_parts(policy) && policy->pes_per_part &&
        options_total_pes(options) % policy->pes_per_part)
        warn_that("--map-by %s: prterun may fail unless -np is a multiple of %d", policy->map_text,
                  policy->pes_per_part);
}

/* prterun refuses to bind to more than it maps to. Slots are taken in the same order. */
static bool binds_wider(const struct policy *policy)
{
    return policy->bind == BIND_LEVEL && policy->map_level <= LEVEL_CORE &&
           policy->bind_level > policy->map_level;
}

static void add_policy_name(struct words *fields, const struct policy *policy)
{
    if (policy->pes_per_part)
        words_add_format(fields, "ppr:%d:%s", policy->pes_per_part,
                         policy_level_name(policy->map_level));
    else if (policy->map == MAP_LEVEL && !binds_wider(policy))
        words_add(fields, policy_level_name(policy->map_level));
    else if (policy->map != MAP_PRTERUN)
        words_add(fields, "slot");
}

static void add_map_by(struct words *command, const struct options *options)
{
    const struct policy *policy = &options->policy;
    struct words fields = {0};
    add_policy_name(&fields, policy);
    for (size_t i = 0; i < policy->prterun_words.count; i++)
        words_add(&fields, policy->prterun_words.items[i]);
    if (policy->cpus_per_pe)
        words_add_format(&fields, "PE=%d", policy->cpus_per_pe);
    if (policy->cpus_are_hwthreads)
        words_add(&fields, "hwtcpus");
    if (policy->spans_hosts)
        words_add(&fields, "span");
    if (policy->forbids_oversubscription)
        words_add(&fields, "nooversubscribe");
    else if (may_oversubscribe(options))
        words_add(&fields, "oversubscribe");
    char *value = format_text("%s", fields.items[0]);
    for (size_t i = 1; i < fields.count; i++) {
        char *longer = format_text("%s:%s", value, fields.items[i]);
        free(value);
        value = longer;
    }
    words_add_pair(command, "--map-by", value);
    free(value);
    words_free(&fields);
}

/* prterun has fill and span only beside parts. Without those, each host is one part. */
static void add_rank_by(struct words *command, const struct policy *policy)
{
    enum rank_choice rank = policy->rank;
    bool has_parts = maps_to_parts(policy) && (policy->pes_per_part || !binds_wider(policy));
    if (!has_parts && (rank == RANK_FILL || rank == RANK_SPAN))
        rank = rank == RANK_FILL ? RANK_SLOT : RANK_NODE;
    if (rank != RANK_DEFAULT)
        words_add_pair(command, "--rank-by", policy_rank_name(rank));
}

/* prterun would refuse to bind more PEs than a host has cores, which only it can count. */
static void add_bind_to(struct words *command, const struct policy *policy)
{
    if (policy->bind == BIND_AUTO)
        warn_that("--bind-to auto leaves PEs unbound across hosts; give core, numa or socket");
    bool may_overload =
        policy->may_overload || policy->binding_is_implied || policy->bind_level > LEVEL_CORE;
    words_add(command, "--bind-to");
    if (policy->bind == BIND_LEVEL)
        words_add_format(command, "%s%s", policy_level_name(policy->bind_level),
                         may_overload ? ":overload-allowed" : "");
    else
        words_add(command, "none");
}

void prterun_add_placement(struct words *command, struct options *options)
{
    if (options->pes_per_host)
        apply_pes_per_host(options);
    fit_pes_to_slots(options);
    struct host_load load = load_of(options);
    if (options->policy.map != MAP_PRTERUN)
        hosts_warn_of_excess(&options->hosts, &load);
    unbind_if_crowded(options);
    add_map_by(command, options);
    add_rank_by(command, &options->policy);
    add_bind_to(command, &options->policy);
    if (options->display_map || options->report_bindings)
        words_add_pair(command, "--display",
                       !options->report_bindings ? "map"
                       : options->display_map    ? "map,bind"
                                                 : "bind");
}
