/* How much memory and address space a PE may take. */
#ifndef SH_MEMHEAP_BUDGET_H
#define SH_MEMHEAP_BUDGET_H

#include "base/job.h"

#include <stdbool.h>

/* This PE's part of the host's or control group's memory. A multiple of SH_HUGE_PAGE. */
size_t sh_budget_share(const struct sh_job *job);

/* The largest heap, up to `wanted`, for which this PE has the address space: for each PE of its
 * node, and as much again for the program. */
size_t sh_budget_addressable(const struct sh_job *job, size_t wanted);

/* Whether `size` bytes are worth committing now as huge pages, when that makes `total` in use. */
bool sh_budget_allows_huge(size_t share, size_t size, size_t total, bool zeroed);

#endif
