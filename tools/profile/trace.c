#include "tools/profile/trace.h"

#include "tools/profile/json_text.h"

#include <inttypes.h>

static uint64_t earliest_ns(const struct sh_job_profile *job)
{
    uint64_t earliest = UINT64_MAX;
    for (int pe = 0; pe < job->npes; pe++) {
        const struct sh_slice *slices = sh_profile_slices(job->pes[pe]);
        for (size_t i = 0; i < job->pes[pe]->slice_count; i++)
            earliest = slices[i].start_ns < earliest ? slices[i].start_ns : earliest;
    }
    return earliest;
}

/* Not by %f, whose decimal point is the program's locale's. */
static void print_microseconds(FILE *file, const char *name, uint64_t ns)
{
    fprintf(file, ",\"%s\":%" PRIu64 ".%03" PRIu64, name, ns / 1000, ns % 1000);
}

static void print_slice(FILE *file, struct sh_pe_profile *profile, int pe, struct sh_slice slice)
{
    const struct sh_site_profile *site =
        slice.site == SH_SEVERAL_SITES ? NULL : &sh_profile_sites(profile)[slice.site];
    fprintf(file, ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%" PRIu32 ",\"name\":", pe + 1,
            slice.thread + 1);
    sh_json_print_string(file, site ? site->routine : "short calls");
    print_microseconds(file, "ts", slice.start_ns);
    print_microseconds(file, "dur", slice.ns);
    fprintf(file, ",\"args\":{\"calls\":%" PRIu64, slice.calls);
    if (site) {
        fputs(",\"site\":", file);
        sh_json_print_string(file, site->site);
    }
    fputs("}}", file);
}

/* Each PE is a process. Numbers start at 1, since 0 is the idle task to a viewer. */
void sh_profile_print_trace(FILE *file, const struct sh_job_profile *job)
{
    uint64_t origin_ns = earliest_ns(job);
    fputs("{\"otherData\":{\"format\":\"symheap-timeline\"},\"traceEvents\":[", file);
    for (int pe = 0; pe < job->npes; pe++) {
        fprintf(
            file,
            "%s\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"PE %d\"}}",
            pe ? "," : "", pe + 1, pe);
        for (size_t i = 0; i < job->pes[pe]->slice_count; i++) {
            struct sh_slice slice = sh_profile_slices(job->pes[pe])[i];
            slice.start_ns -= origin_ns;
            print_slice(file, job->pes[pe], pe, slice);
        }
    }
    fputs("]}\n", file);
}
