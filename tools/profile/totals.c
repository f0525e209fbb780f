#include "tools/profile/totals.h"

#include <stdlib.h>
#include <string.h>

static int compare_names(const struct sh_total *a, const struct sh_total *b)
{
    int order = strcmp(a->routine, b->routine);
    order = order ? order : strcmp(a->site, b->site);
    return order || !a->callers ? order : strcmp(a->callers, b->callers);
}

static int by_name_and_pe(const void *left, const void *right)
{
    const struct sh_total *a = left, *b = right;
    int order = compare_names(a, b);
    return order ? order : a->pe - b->pe;
}

static int by_time(const void *left, const void *right)
{
    const struct sh_total *a = left, *b = right;
    return a->ns != b->ns ? (a->ns < b->ns ? 1 : -1) : compare_names(a, b);
}

enum detail { ROUTINES, SITES, STACKS };

static struct sh_totals list_all(const struct sh_job_profile *job, enum detail detail)
{
    size_t count = 0;
    for (int pe = 0; pe < job->npes; pe++)
        count += job->pes[pe]->site_count;
    struct sh_totals all = {sh_alloc(count, sizeof *all.list), 0};
    for (int pe = 0; pe < job->npes; pe++) {
        const struct sh_site_profile *site = sh_profile_sites(job->pes[pe]);
        for (size_t i = 0; i < job->pes[pe]->site_count; i++, site++)
            all.list[all.count++] = (struct sh_total){site->routine,
                                                      detail >= SITES ? site->site : "",
                                                      detail == STACKS ? site->callers.text : NULL,
                                                      pe,
                                                      site->calls,
                                                      site->bytes,
                                                      site->ns,
                                                      0};
    }
    return all;
}

/* One line may hold several calls, so a PE may have several entries of one name. */
static struct sh_totals merge(struct sh_totals all)
{
    qsort(all.list, all.count, sizeof *all.list, by_name_and_pe);
    struct sh_totals merged = {all.list, 0};
    for (size_t i = 0; i < all.count;) {
        struct sh_total sum = {.routine = all.list[i].routine,
                               .site = all.list[i].site,
                               .callers = all.list[i].callers,
                               .pe = -1};
        for (uint64_t pe_ns = 0; i < all.count && compare_names(&sum, &all.list[i]) == 0; i++) {
            const struct sh_total *entry = &all.list[i];
            pe_ns = entry->ns + (entry->pe == sum.pe ? pe_ns : 0);
            sum.pe = entry->pe;
            sum.calls += entry->calls;
            sum.bytes += entry->bytes;
            sum.ns += entry->ns;
            if (pe_ns > sum.max_pe_ns)
                sum.max_pe_ns = pe_ns;
        }
        merged.list[merged.count++] = sum;
    }
    qsort(merged.list, merged.count, sizeof *merged.list, by_time);
    return merged;
}

struct sh_totals sh_totals_by_stack(const struct sh_job_profile *job)
{
    return merge(list_all(job, STACKS));
}

struct sh_totals sh_totals_by_site(const struct sh_job_profile *job)
{
    return merge(list_all(job, SITES));
}

struct sh_totals sh_totals_by_routine(const struct sh_job_profile *job)
{
    return merge(list_all(job, ROUTINES));
}
