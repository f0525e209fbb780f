#include "launcher/placement_report.h"

#include "launcher/placement.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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
           host, placement_count_slots(options, topology), hosts_total_max_slots(&options->hosts),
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
