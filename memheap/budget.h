/* How much memory and address space a PE may take. */
#ifndef SH_MEMHEAP_BUDGET_H
#define SH_MEMHEAP_BUDGET_H

#include "base/job.h"

#include <stdbool.h>

/* The heap that fits this PE's part of the host's or control group's memory, with the page tables
 * that it may take. A multiple of SH_HUGE_PAGE. */
size_t sh_budget_share(const struct sh_job *job, bool has_huge_pages);

/* The largest heap, up to `wanted`, for which this PE has the address space: for each PE of its
 * node, and as much again for the program. */
size_t sh_budget_addressable(const struct sh_job *job, size_t wanted);

/* What may stay committed between the rounds of a loop that allocates and frees large blocks. */
size_t sh_budget_spare(size_t share);

/* What may be committed on the guess that the program is about to fill it. */
size_t sh_budget_guesses(size_t share);

#endif
