/* Where a PE's pages belong. */
#ifndef SH_MEMHEAP_NUMA_H
#define SH_MEMHEAP_NUMA_H

#include <stddef.h>

/* Has the range's future pages placed as this process's own, whichever PE touches them first: by
 * the policy it was started with, else on the NUMA node it is bound to. Does nothing for a process
 * that roams between nodes, or where the kernel refuses. */
void sh_numa_claim(void *base, size_t size);

#endif
