/* A job's profile, summed over its PEs. */
#ifndef SH_TOOLS_PROFILE_TOTALS_H
#define SH_TOOLS_PROFILE_TOTALS_H

#include "tools/profile/data.h"

#include <stdio.h>

/* A call site or a routine. */
struct sh_total {
    const char *routine, *site;
    const char *callers; /* NULL unless the totals are by stack */
    int pe;
    uint64_t calls, bytes, ns;
    uint64_t max_pe_ns; /* on the PE that spent longest there */
};

struct sh_totals {
    struct sh_total *list; /* longest first; for the caller to free */
    size_t count;
};

struct sh_totals sh_totals_by_stack(const struct sh_job_profile *job);
struct sh_totals sh_totals_by_site(const struct sh_job_profile *job);
/* Their sites are empty. */
struct sh_totals sh_totals_by_routine(const struct sh_job_profile *job);

/* The result is also safe within an HTML script element. */
void sh_profile_print_json(FILE *file, const struct sh_job_profile *job);

#endif
