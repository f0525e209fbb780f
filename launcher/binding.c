#include "launcher/binding.h"

#include <hwloc/glibc-sched.h>
#include <stdlib.h>

hwloc_topology_t binding_load_topology(void)
{
    /* Loading hwloc's plugins and probing each CPU would take longer than the rest of a launch,
     * and one plugin dials X11 displays. The kernel's description of the cores is enough. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    setenv("HWLOC_COMPONENTS", "linux,no_os,stop", 1);
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        quit(EXIT_FAILURE, "hwloc cannot start: %m");
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    if (hwloc_topology_load(topology) != 0)
        quit(EXIT_FAILURE, "hwloc cannot describe this machine: %m");

    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    if (hwloc_topology_is_thissystem(topology) &&
        hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
    hwloc_bitmap_free(allowed);
    return topology;
}

static int core_depth(hwloc_topology_t topology)
{
    return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
}

int binding_core_count(hwloc_topology_t topology)
{
    return (int)hwloc_get_nbobjs_by_depth(topology, core_depth(topology));
}

/* The CPUs of `count` neighbouring cores or hardware threads. */
static struct binding bind_to(hwloc_topology_t topology, int depth, int first, int count)
{
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    for (int i = first; i < first + count; i++)
        hwloc_bitmap_or(cpus, cpus, hwloc_get_obj_by_depth(topology, depth, (unsigned)i)->cpuset);
    size_t size = CPU_ALLOC_SIZE((size_t)hwloc_bitmap_last(cpus) + 1);
    struct binding binding = {sh_alloc(1, size), size};
    hwloc_cpuset_to_glibc_sched_affinity(topology, cpus, binding.cpus, size);
    hwloc_bitmap_free(cpus);
    return binding;
}

/* A share of the machine, rather than one core, leaves room for a PE's threads and other jobs. */
struct binding *binding_plan(hwloc_topology_t topology, enum bind_choice choice, int npes)
{
    int depth = core_depth(topology), cores = binding_core_count(topology);
    if (choice == BIND_CORE && npes > cores)
        quit(STATUS_USAGE, "--bind-to core: %d PEs do not fit on %d cores; leave that option out",
             npes, cores);
    if (npes > cores)
        depth = hwloc_get_type_depth(topology, HWLOC_OBJ_PU);
    long units = hwloc_get_nbobjs_by_depth(topology, depth);
    struct binding *plan = sh_alloc((size_t)npes, sizeof *plan);
    for (int pe = 0; choice != BIND_NONE && npes <= units && pe < npes; pe++) {
        int first = (int)(pe * units / npes), next = (int)((pe + 1) * units / npes);
        plan[pe] = bind_to(topology, depth, first, choice == BIND_CORE ? 1 : next - first);
    }
    return plan;
}

void binding_free(struct binding *plan, int npes)
{
    for (int pe = 0; pe < npes; pe++)
        free(plan[pe].cpus);
    free(plan);
}
