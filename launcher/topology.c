#include "launcher/topology.h"

#include <stdlib.h>

static const hwloc_obj_type_t types[] = {
    [LEVEL_HWTHREAD] = HWLOC_OBJ_PU,     [LEVEL_CORE] = HWLOC_OBJ_CORE,
    [LEVEL_L1] = HWLOC_OBJ_L1CACHE,      [LEVEL_L2] = HWLOC_OBJ_L2CACHE,
    [LEVEL_L3] = HWLOC_OBJ_L3CACHE,      [LEVEL_NUMA] = HWLOC_OBJ_NUMANODE,
    [LEVEL_PACKAGE] = HWLOC_OBJ_PACKAGE, [LEVEL_HOST] = HWLOC_OBJ_MACHINE};

static void keep(hwloc_topology_t topology, enum level level)
{
    hwloc_topology_set_type_filter(topology, types[level], HWLOC_TYPE_FILTER_KEEP_ALL);
}

hwloc_topology_t topology_load(const struct policy *policy)
{
    /* Loading hwloc's plugins and probing each CPU would take longer than the rest of a launch,
     * and one plugin dials X11 displays. The kernel's description of the cores is enough. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    setenv("HWLOC_COMPONENTS", getenv("HWLOC_SYNTHETIC") ? "synthetic,stop" : "linux,no_os,stop",
           1);
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        quit(EXIT_FAILURE, "hwloc cannot start: %m");
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    keep(topology, LEVEL_PACKAGE);
    keep(topology, LEVEL_CORE);
    if (policy->map == MAP_LEVEL)
        keep(topology, policy->map_level);
    if (policy->bind == BIND_LEVEL)
        keep(topology, policy->bind_level);
    if (hwloc_topology_load(topology) != 0)
        quit(EXIT_FAILURE, "hwloc cannot describe this machine: %m");

    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    if (hwloc_topology_is_thissystem(topology) &&
        hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
    hwloc_bitmap_free(allowed);
    return topology;
}

hwloc_topology_t topology_load_before_exec(const struct policy *policy)
{
    static const char *const names[] = {"HWLOC_PLUGINS_PATH", "HWLOC_COMPONENTS"};
    enum { COUNT = sizeof names / sizeof *names };
    char *values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = getenv(names[i]) ? format_text("%s", getenv(names[i])) : NULL;
    hwloc_topology_t topology = topology_load(policy);
    for (int i = 0; i < COUNT; i++) {
        if (values[i])
            setenv(names[i], values[i], 1);
        else
            unsetenv(names[i]);
        free(values[i]);
    }
    return topology;
}

struct parts topology_parts(hwloc_topology_t topology, enum level level,
                            hwloc_const_cpuset_t within)
{
    int depth = level == LEVEL_CORE ? hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE)
                                    : hwloc_get_type_depth(topology, types[level]);
    unsigned count = hwloc_get_nbobjs_by_depth(topology, depth);
    struct parts parts = {.cpus = sh_alloc(count + 1, sizeof(hwloc_const_cpuset_t))};
    hwloc_cpuset_t left =
        hwloc_bitmap_dup(within ? within : hwloc_topology_get_topology_cpuset(topology));
    for (unsigned i = 0; i < count; i++) {
        hwloc_const_cpuset_t cpus = hwloc_get_obj_by_depth(topology, depth, i)->cpuset;
        /* A second kind of memory is a further NUMA node of the same CPUs. */
        if (hwloc_bitmap_intersects(cpus, left))
            parts.cpus[parts.count++] = cpus;
        hwloc_bitmap_andnot(left, left, cpus);
    }
    hwloc_bitmap_free(left);
    return parts;
}

int topology_count(hwloc_topology_t topology, enum level level)
{
    struct parts parts = topology_parts(topology, level, NULL);
    free(parts.cpus);
    return parts.count;
}
