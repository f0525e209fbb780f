#include "launcher/allocation.h"

#include "launcher/flux.h"
#include "launcher/support.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool counts_several(const char *variable)
{
    int count;
    return getenv(variable) && parse_count(getenv(variable), &count) && count > 1;
}

/* Such as "32(x3),16". The hosts' names do not matter, but a batch script runs on the first. */
static void add_slurm_hosts(struct host_list *hosts)
{
    enum { MOST_HOSTS = 1 << 20 };
    for (char *rest = getenv("SLURM_TASKS_PER_NODE"); rest;) {
        long slots = strtol(rest, &rest, 10);
        long repeats = strncmp(rest, "(x", 2) == 0 ? strtol(rest + 2, &rest, 10) : 1;
        while (repeats-- > 0 && slots > 0 && slots <= INT_MAX && hosts->count < MOST_HOSTS) {
            bool is_here = hosts->count == 0 && getenv("SLURMD_NODENAME");
            char *name = is_here ? format_text("localhost") : format_text("#%d", hosts->count);
            hosts_add(hosts, (struct host){.name = name, .slots = (int)slots});
            free(name);
        }
        rest = strchr(rest, ',') ? strchr(rest, ',') + 1 : NULL;
    }
}

/* Each line of the file that `variable` names has a host, and then its slots unless that is one.
 * Returns whether there are several hosts. */
static bool add_listed_hosts(struct host_list *hosts, const char *variable)
{
    FILE *file = getenv(variable) ? fopen(getenv(variable), "re") : NULL;
    if (!file)
        return false;
    struct host_list listed = {0};
    char *line = NULL, name[256], count[16];
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        struct host host = {.name = name, .slots = 1};
        int fields = sscanf(line, "%255s %15s", name, count);
        if (fields == 2)
            parse_count(count, &host.slots);
        if (fields >= 1)
            hosts_add(&listed, host);
    }
    free(line);
    fclose(file);
    *hosts = listed;
    return hosts->count > 1;
}

const char *allocation_find(struct host_list *hosts, struct host_list *allocated)
{
    /* Flux may itself run inside an allocation of another system. */
    if (flux_find_allocation(hosts))
        return hosts_are_this_one(hosts) ? NULL : "Flux";
    if (counts_several("SLURM_JOB_NUM_NODES") || counts_several("SLURM_NNODES")) {
        add_slurm_hosts(allocated);
        return "Slurm";
    }
    if (add_listed_hosts(allocated, "PBS_NODEFILE"))
        return "PBS";
    if (add_listed_hosts(allocated, "LSB_DJOB_HOSTFILE"))
        return "LSF";
    if (add_listed_hosts(allocated, "PE_HOSTFILE"))
        return "Grid Engine";
    return NULL;
}
