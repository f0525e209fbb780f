#include "launcher/allocation.h"

#include "launcher/flux.h"
#include "launcher/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool counts_several(const char *variable)
{
    int count;
    return getenv(variable) && parse_count(getenv(variable), &count) && count > 1;
}

/* Whether the lines of the file that `variable` names start with different words. */
static bool lists_several(const char *variable)
{
    FILE *file = getenv(variable) ? fopen(getenv(variable), "re") : NULL;
    if (!file)
        return false;
    char first[256], other[sizeof first];
    bool several = false;
    if (fscanf(file, "%255s%*[^\n]", first) == 1) {
        while (!several && fscanf(file, "%255s%*[^\n]", other) == 1)
            several = strcmp(first, other) != 0;
    }
    fclose(file);
    return several;
}

const char *allocation_find(struct host_list *hosts)
{
    /* Flux may itself run inside an allocation of another system. */
    if (flux_find_allocation(hosts))
        return hosts_are_this_one(hosts) ? NULL : "Flux";
    if (counts_several("SLURM_JOB_NUM_NODES") || counts_several("SLURM_NNODES"))
        return "Slurm";
    if (lists_several("PBS_NODEFILE"))
        return "PBS";
    if (lists_several("LSB_DJOB_HOSTFILE"))
        return "LSF";
    if (lists_several("PE_HOSTFILE"))
        return "Grid Engine";
    return NULL;
}
