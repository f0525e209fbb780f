#include "memheap/budget.h"

#include "base/machine.h"
#include "base/range.h"
#include "memheap/reserve.h"
#include "sshmem/sshmem.h"

/* For the process itself: its code, stacks, private heap and page tables. */
#define PROCESS_BYTES (16 * SH_MIB)
#define PROCESS_FRACTION 16

/* More zeros than this, from calloc or in .bss, are likely a sparse table. */
#define LARGEST_DENSE_ZEROS (1024 * SH_MIB)

size_t sh_budget_share(const struct sh_job *job)
{
    size_t share = sh_machine_memory() / (size_t)job->host_size;
    share -= sh_min(share / 2, PROCESS_BYTES + share / PROCESS_FRACTION);
    return sh_max(sh_round_down(share, SH_HUGE_PAGE), SH_HUGE_PAGE);
}

/* Trying is the only test that covers ulimit -v, valgrind and small address spaces alike. */
size_t sh_budget_addressable(const struct sh_job *job, size_t wanted)
{
    for (; wanted > SH_HUGE_PAGE; wanted = sh_round_down(wanted - wanted / 8, SH_HUGE_PAGE)) {
        size_t all = 2 * wanted * (size_t)job->node_size;
        char *trial = sh_reserve(all);
        if (trial) {
            sh_unreserve(trial, all);
            break;
        }
    }
    return wanted;
}

/* Huge pages, because prefaulting small ones costs more and helps only the PE that does it: each
 * neighbour still faults on every page. Half the share stays free of pages that the program may
 * never touch. */
bool sh_budget_allows_huge(size_t share, size_t size, size_t total, bool zeroed)
{
    return size >= SH_HUGE_PAGE && !(zeroed && size > LARGEST_DENSE_ZEROS) && total <= share / 2;
}
