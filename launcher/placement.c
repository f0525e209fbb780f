#include "launcher/placement.h"

#include "base/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int slot_count(const struct options *options, hwloc_topology_t topology)
{
    if (options->hosts.count)
        return hosts_total_slots(&options->hosts);
    int cpus =
        topology_count(topology, options->policy.cpus_are_hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE);
    int quota = sh_machine_cpu_quota();
    return cpus < quota ? cpus : quota;
}

/* 0 without ppr. */
static int ppr_count(const struct policy *policy, hwloc_topology_t topology)
{
    if (!policy->pes_per_part)
        return 0;
    int parts = topology_count(topology, policy->map_level);
    long count = (long)policy->pes_per_part * (parts ? parts : 1);
    return count < INT_MAX ? (int)count : INT_MAX;
}

static int default_count(const struct options *options, hwloc_topology_t topology)
{
    const struct policy *policy = &options->policy;
    if (options->pes_per_host)
        return options->pes_per_host;
    if (policy->pes_per_part)
        return ppr_count(policy, topology);
    int count = slot_count(options, topology) / (policy->cpus_per_pe ? policy->cpus_per_pe : 1);
    return count ? count : 1;
}

static void warn_of_prterun_options(const struct options *options)
{
    const struct words *words = &options->policy.prterun_words;
    for (size_t i = 0; i < words->count; i++)
        warn_that("'%s' in --map-by has no effect on one host", words->items[i]);
    for (size_t i = 0; i < options->prte_parameters.count; i++)
        warn_that("--prtemca %s has no effect on one host", options->prte_parameters.items[i]);
}

int placement_count_pes(struct options *options, hwloc_topology_t topology)
{
    const struct policy *policy = &options->policy;
    if (options->programs[0].npes == 0)
        options->programs[0].npes = default_count(options, topology);
    int npes = options_total_pes(options), by_ppr = ppr_count(policy, topology);
    if (options->pes_per_host && npes > options->pes_per_host)
        quit(STATUS_USAGE, "%d PEs with -N %d need more than this one host; name them with --host",
             npes, options->pes_per_host);
    if (policy->forbids_oversubscription && npes > slot_count(options, topology))
        quit(STATUS_USAGE, "--map-by '%s': %d PEs do not fit in %d slots; start fewer",
             policy->map_text, npes, slot_count(options, topology));
    if (by_ppr && npes > by_ppr)
        warn_that("--map-by %s has room for %d PEs on this one host, but all %d run here",
                  policy->map_text, by_ppr, npes);
    hosts_warn_of_excess(&options->hosts, &(struct host_load){.npes = npes});
    warn_of_prterun_options(options);
    return npes;
}

/* Such as "package[0][core:L0-3]": hwloc's logical numbers of the parts that hold `cpus`. */
static void print_package(FILE *out, int number, struct parts units, const char *unit,
                          hwloc_const_cpuset_t cpus)
{
    hwloc_bitmap_t numbers = hwloc_bitmap_alloc();
    for (int i = 0; i < units.count; i++) {
        if (hwloc_bitmap_intersects(units.cpus[i], cpus))
            hwloc_bitmap_set(numbers, (unsigned)i);
    }
    char *list;
    if (!hwloc_bitmap_iszero(numbers) && hwloc_bitmap_list_asprintf(&list, numbers) >= 0) {
        fprintf(out, "package[%d][%s:L%s] ", number, unit, list);
        free(list);
    }
    hwloc_bitmap_free(numbers);
}

static bool has_whole_cores(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    struct parts cores = topology_parts(topology, LEVEL_CORE, cpus);
    bool whole = true;
    for (int i = 0; i < cores.count; i++)
        whole &= hwloc_bitmap_isincluded(cores.cpus[i], cpus);
    free(cores.cpus);
    return whole;
}

/* Logical numbers count only the CPUs that oshrun was given, so the kernel's follow them. */
static void print_binding(FILE *out, hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    bool by_core = has_whole_cores(topology, cpus);
    struct parts units = topology_parts(topology, by_core ? LEVEL_CORE : LEVEL_HWTHREAD, NULL);
    struct parts packages = topology_parts(topology, LEVEL_PACKAGE, NULL);
    hwloc_cpuset_t in_package = hwloc_bitmap_alloc();
    for (int i = 0; i < packages.count; i++) {
        hwloc_bitmap_and(in_package, packages.cpus[i], cpus);
        print_package(out, i, units, by_core ? "core" : "hwt", in_package);
    }
    char *list;
    if (hwloc_bitmap_list_asprintf(&list, cpus) >= 0) {
        fprintf(out, "(CPUs %s)\n", list);
        free(list);
    }
    hwloc_bitmap_free(in_package);
    free(packages.cpus);
    free(units.cpus);
}

static void display_map(const struct options *options, hwloc_topology_t topology,
                        const struct binding *plan, const char *host)
{
    printf("========================   JOB MAP   ========================\n"
           "Data for node: %s\tNum slots: %d\tMax slots: %d\tNum procs: %d\n",
           host, slot_count(options, topology), hosts_total_max_slots(&options->hosts),
           options_total_pes(options));
    for (int i = 0, pe = 0; i < options->program_count; i++) {
        for (int end = pe + options->programs[i].npes; pe < end; pe++) {
            printf("        App: %d Process rank: %d Bound: ", i, pe);
            if (plan[pe].set)
                print_binding(stdout, topology, plan[pe].set);
            else
                puts("N/A");
        }
    }
    puts("=============================================================");
    fflush(stdout);
}

void placement_report(const struct options *options, hwloc_topology_t topology,
                      const struct binding *plan)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (options->display_map)
        display_map(options, topology, plan, host);
    for (int pe = 0; options->report_bindings && pe < options_total_pes(options); pe++) {
        fprintf(stderr, "[%s:%d] Rank %d %s", host, (int)getpid(), pe,
                plan[pe].set ? "bound to " : "is not bound\n");
        if (plan[pe].set)
            print_binding(stderr, topology, plan[pe].set);
    }
}
