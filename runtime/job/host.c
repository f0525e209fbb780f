#include "runtime/job/host.h"

#include "base/machine.h"
#include "base/settings.h"
#include "base/wait.h"
#include "memheap/handover.h"
#include "memheap/segments.h"

#include <stdlib.h>
#include <string.h>

/* From the host's first PE to the others. */
#define GREETING_NAME "greeting"
struct greeting {
    int pes_per_node;
};

static struct sh_host_facts facts;

static void choose_node(struct sh_job *job)
{
    int size = sh_settings.pes_per_node ? sh_settings.pes_per_node : job->host_size;
    job->node_rank = job->host_rank % size;
    int first = job->host_rank - job->node_rank;
    job->node_pes = job->host_pes + first;
    job->node_size = job->host_size - first < size ? job->host_size - first : size;
}

static void require_settings_of_first(const char *routine, const struct sh_job *job)
{
    size_t size;
    int first = job->host_pes[0];
    struct greeting *greeting = job->lookup(first, GREETING_NAME, &size);
    if (size != sizeof *greeting)
        sh_die(routine, "PE %d runs another version of Symheap; use one", first);
    if (greeting->pes_per_node != sh_settings.pes_per_node)
        sh_die(routine, "SYMHEAP_PES_PER_NODE is %d here but %d on PE %d; use one value",
               sh_settings.pes_per_node, greeting->pes_per_node, first);
    free(greeting);
}

void sh_host_meet(const char *routine, struct sh_job *job)
{
    choose_node(job);
    struct greeting greeting = {sh_settings.pes_per_node};
    if (job->host_rank == 0 && job->host_size > 1)
        job->publish(GREETING_NAME, &greeting, sizeof greeting);
    sh_handover_start(job);
    if (job->host_rank > 0)
        require_settings_of_first(routine, job);
    facts = (struct sh_host_facts){0};
    if (sched_getaffinity(0, sizeof facts.cpus, &facts.cpus) != 0)
        memset(&facts.cpus, 0xff, sizeof facts.cpus); /* more CPUs than the set can hold */
    sh_handover_pool(&facts);
}

void sh_host_take_stock(const struct sh_job *job)
{
    facts.lacks_control = !sh_segment_is_mapped_on_node(SH_SEGMENT_CONTROL);
    sh_handover_pool(&facts);
    int cpus = CPU_COUNT(&facts.cpus), quota = sh_machine_cpu_quota();
    sh_wait_set_load(job->host_size, quota < cpus ? quota : cpus);
    sh_debug("%d PEs on this host, %d in this node; %s", job->host_size, job->node_size,
             sh_wait_is_crowded() ? "too few CPUs, so waits yield at once" : "waits spin first");
}

bool sh_host_shares_control(const struct sh_job *job)
{
    if (job->node_size == 1)
        return true;
    sh_handover_pool(&facts);
    return !facts.lacks_control;
}

void sh_host_leave(void)
{
    sh_handover_stop();
}
