#include "launcher/binding.h"

#include <hwloc/glibc-sched.h>
#include <stdlib.h>

/* The CPUs of `count` neighbouring parts, going round from the last part to the first. */
static hwloc_cpuset_t join(struct parts parts, long first, long count)
{
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    for (long i = 0; i < count && i < parts.count; i++)
        hwloc_bitmap_or(cpus, cpus, parts.cpus[(first + i) % parts.count]);
    return cpus;
}

/* A share of the machine, rather than one core, leaves room for a PE's threads and other jobs. */
static void share_out(struct binding *plan, hwloc_topology_t topology, int npes)
{
    enum level level = npes > topology_count(topology, LEVEL_CORE) ? LEVEL_HWTHREAD : LEVEL_CORE;
    struct parts units = topology_parts(topology, level, NULL);
    for (long pe = 0; npes <= units.count && pe < npes; pe++) {
        long first = pe * units.count / npes, next = (pe + 1) * units.count / npes;
        plan[pe].set = join(units, first, next - first);
    }
    free(units.cpus);
}

static void spread_over_cores(struct binding *plan, hwloc_topology_t topology, int npes)
{
    struct parts cores = topology_parts(topology, LEVEL_CORE, NULL);
    for (long pe = 0; pe < npes; pe++)
        plan[pe].set = join(cores, pe * cores.count / npes, 1);
    free(cores.cpus);
}

/* The parts are dealt PEs in turn: one at a time, or as many as ppr says. */
static int *deal(const struct policy *policy, int parts, int npes)
{
    int *counts = sh_alloc((size_t)parts, sizeof *counts);
    long in_full_parts = (long)policy->pes_per_part * parts;
    for (int pe = 0; pe < npes; pe++)
        counts[pe < in_full_parts ? pe / policy->pes_per_part : pe % parts]++;
    return counts;
}

/* A PE's part, and its position among the PEs there. */
struct seat {
    int part, position;
};

static struct seat *number_pes(const struct policy *policy, int parts, int npes)
{
    bool fills =
        policy->rank == RANK_FILL || (policy->rank == RANK_DEFAULT && !policy->spans_hosts);
    int *counts = deal(policy, parts, npes);
    struct seat *seats = sh_alloc((size_t)npes, sizeof *seats), next = {0};
    for (int pe = 0; pe < npes;) {
        if (next.position < counts[next.part])
            seats[pe++] = next;
        if (fills && next.position + 1 < counts[next.part])
            next.position++;
        else if (fills)
            next = (struct seat){next.part + 1, 0};
        else if (++next.part == parts)
            next = (struct seat){0, next.position + 1};
    }
    free(counts);
    return seats;
}

/* The PEs of a part take its CPUs in order. Each is bound to its own, or to what holds them.
 * Returns whether there were enough. */
static bool bind_seat(struct binding *binding, hwloc_topology_t topology,
                      const struct policy *policy, hwloc_const_cpuset_t part, int position)
{
    bool by_thread = policy->cpus_are_hwthreads && policy->bind_level != LEVEL_CORE;
    struct parts units = topology_parts(topology, by_thread ? LEVEL_HWTHREAD : LEVEL_CORE, part);
    long width = policy->cpus_per_pe ? policy->cpus_per_pe : 1;
    hwloc_cpuset_t own = join(units, position * width, width);
    struct parts holders = topology_parts(topology, policy->bind_level, own);
    binding->set = holders.count ? join(holders, 0, holders.count) : NULL;
    hwloc_bitmap_free(own);
    free(holders.cpus);
    free(units.cpus);
    return (position + 1) * width <= units.count;
}

static bool map_and_bind(struct binding *plan, hwloc_topology_t topology,
                         const struct policy *policy, int npes)
{
    enum level level = policy->map == MAP_LEVEL ? policy->map_level : LEVEL_HOST;
    struct parts parts = topology_parts(topology, level, NULL);
    struct seat *seats = number_pes(policy, parts.count, npes);
    bool fits = true;
    for (int pe = 0; pe < npes; pe++)
        fits &=
            bind_seat(&plan[pe], topology, policy, parts.cpus[seats[pe].part], seats[pe].position);
    free(seats);
    free(parts.cpus);
    return fits;
}

static void report_overload(hwloc_topology_t topology, const struct policy *policy, int npes)
{
    const char *unit = policy_level_name(policy->bind_level);
    int units = topology_count(topology, policy->bind_level);
    if (policy->cpus_per_pe)
        warn_that("%d PEs cannot each have %d %ss of their own here, so they get fewer or share; "
                  "this host has %d",
                  npes, policy->cpus_per_pe, unit, units);
    else if (npes <= units)
        warn_that("%d PEs cannot each have a %s of their own here, so some share; this host has %d",
                  npes, unit, units);
    else
        quit(STATUS_USAGE,
             "--bind-to %s: %d PEs do not fit on %d %ss; leave that option out, or give "
             "%s:overload-allowed",
             unit, npes, units, unit, unit);
}

static bool has_level(hwloc_topology_t topology, enum level level)
{
    if (topology_count(topology, level))
        return true;
    warn_that("this host shows no %s, so the PEs are placed as by default",
              policy_level_name(level));
    return false;
}

bool binding_fits(hwloc_topology_t topology, const struct policy *policy, int npes)
{
    if (policy->map == MAP_LEVEL && !topology_count(topology, policy->map_level))
        return false;
    struct binding *plan = sh_alloc((size_t)npes, sizeof *plan);
    bool fits = map_and_bind(plan, topology, policy, npes);
    binding_free(plan, npes);
    return fits;
}

static void choose_cpus(struct binding *plan, hwloc_topology_t topology,
                        const struct policy *policy, int npes)
{
    if (policy->bind != BIND_LEVEL || !has_level(topology, policy->bind_level) ||
        (policy->map == MAP_LEVEL && !has_level(topology, policy->map_level))) {
        share_out(plan, topology, npes);
        return;
    }
    /* The kernel balances a crowd better than a fixed binding does. */
    if (policy->binding_is_implied && !binding_fits(topology, policy, npes)) {
        warn_that("--map-by %s has too few cores here for %d PEs, so they are placed as by default",
                  policy->map_text, npes);
        share_out(plan, topology, npes);
        return;
    }
    bool fits = npes <= topology_count(topology, LEVEL_CORE);
    if (policy->map == MAP_DEFAULT)
        spread_over_cores(plan, topology, npes);
    else
        fits = map_and_bind(plan, topology, policy, npes);
    if (!fits && policy->bind_level <= LEVEL_CORE && !policy->may_overload)
        report_overload(topology, policy, npes);
}

struct binding *binding_plan(hwloc_topology_t topology, const struct policy *policy, int npes)
{
    struct binding *plan = sh_alloc((size_t)npes, sizeof *plan);
    if (policy->bind != BIND_NONE)
        choose_cpus(plan, topology, policy, npes);
    for (struct binding *binding = plan; binding < plan + npes; binding++) {
        if (!binding->set || !hwloc_topology_is_thissystem(topology))
            continue;
        binding->size = CPU_ALLOC_SIZE((size_t)hwloc_bitmap_last(binding->set) + 1);
        binding->cpus = sh_alloc(1, binding->size);
        hwloc_cpuset_to_glibc_sched_affinity(topology, binding->set, binding->cpus, binding->size);
    }
    return plan;
}

void binding_free(struct binding *plan, int npes)
{
    for (int pe = 0; pe < npes; pe++) {
        hwloc_bitmap_free(plan[pe].set);
        free(plan[pe].cpus);
    }
    free(plan);
}
