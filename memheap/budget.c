#include "memheap/budget.h"

#include "base/machine.h"
#include "base/range.h"
#include "memheap/reserve.h"
#include "sshmem/sshmem.h"

/* For the process itself: its code, stacks, private heap and page tables. */
#define PROCESS_BYTES (16 * SH_MIB)
#define PROCESS_FRACTION 16

#define SPARE_FRACTION 4

/* About what a program fills in one slice of the scheduler's, while the monitor waits. */
#define MOST_GUESSED (32 * SH_MIB)
#define GUESSED_FRACTION 32

/* A page table entry for each page. */
#define ENTRY_BYTES 8

size_t sh_budget_share(const struct sh_job *job, bool has_huge_pages)
{
    size_t share = sh_machine_memory() / (size_t)job->host_size;
    share -= sh_min(share / 2, PROCESS_BYTES + share / PROCESS_FRACTION);
    if (!has_huge_pages) { /* each neighbour then needs entries of its own for every page */
        size_t page = sh_page_size();
        share = share / (page + ENTRY_BYTES * (size_t)(job->node_size - 1)) * page;
    }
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

size_t sh_budget_spare(size_t share)
{
    return share / SPARE_FRACTION;
}

size_t sh_budget_guesses(size_t share)
{
    return sh_min(share / GUESSED_FRACTION, MOST_GUESSED);
}
