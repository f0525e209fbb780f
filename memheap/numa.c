/* Two system calls do it; libnuma or hwloc would first survey the whole machine on every PE. */
#include "memheap/numa.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_NODES = 1024, WORD_BITS = sizeof(long) * CHAR_BIT };

static bool bound_within(unsigned node)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return false;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &cpus))
            continue;
        char path[64];
        snprintf(path, sizeof path, "/sys/devices/system/node/node%u/cpu%d", node, cpu);
        if (access(path, F_OK) != 0)
            return false;
    }
    return true;
}

void sh_numa_claim(void *base, size_t size)
{
    int mode = MPOL_DEFAULT;
    unsigned long nodes[MAX_NODES / WORD_BITS] = {0};
    if (syscall(SYS_get_mempolicy, &mode, nodes, (long)MAX_NODES, NULL, 0L) != 0)
        return;
    if (mode == MPOL_DEFAULT || mode == MPOL_LOCAL) {
        unsigned node = 0;
        if (syscall(SYS_getcpu, NULL, &node, NULL) != 0 || node >= MAX_NODES || !bound_within(node))
            return;
        mode = MPOL_PREFERRED;
        nodes[node / WORD_BITS] = 1UL << node % WORD_BITS;
    }
    /* On shared memory the policy belongs to the object, so it binds the neighbours' faults too. */
    syscall(SYS_mbind, base, size, (long)mode, nodes, (long)MAX_NODES, 0L);
}
