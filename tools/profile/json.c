/* The format is described in docs/debugging.md. Changing the meaning of a field, or removing one,
 * needs a new version. */
#include "tools/profile/json_text.h"
#include "tools/profile/totals.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

static void print_totals(FILE *file, const char *name, struct sh_totals totals)
{
    fprintf(file, "\"%s\": [", name);
    for (const struct sh_total *total = totals.list; total < totals.list + totals.count; total++) {
        fprintf(file, "%s\n {\"routine\": ", total > totals.list ? "," : "");
        sh_json_print_string(file, total->routine);
        if (*total->site) {
            fputs(", \"site\": ", file);
            sh_json_print_string(file, total->site);
        }
        if (total->callers) {
            fputs(", \"stack\": ", file);
            sh_json_print_lines(file, total->callers);
        }
        fprintf(file,
                ", \"calls\": %" PRIu64 ", \"bytes\": %" PRIu64 ", \"ns\": %" PRIu64
                ", \"max_pe_ns\": %" PRIu64 "}",
                total->calls, total->bytes, total->ns, total->max_pe_ns);
    }
    fputs("],\n", file);
    free(totals.list);
}

static void print_sizes(FILE *file, const struct sh_job_profile *job)
{
    const char *separator = "";
    fputs("\"sizes\": [", file);
    for (int size = 0; size < SH_SIZE_CLASSES - 1; size++) {
        uint64_t sum[SH_TRANSFER_KINDS] = {0};
        for (int pe = 0; pe < job->npes; pe++) {
            for (int kind = 0; kind < SH_TRANSFER_KINDS; kind++)
                sum[kind] += job->pes[pe]->sizes[size][kind];
        }
        if (!sum[SH_PUTS] && !sum[SH_GETS] && !sum[SH_ATOMICS])
            continue;
        fprintf(file,
                "%s\n {\"up_to_bytes\": %" PRIu64 ", \"puts\": %" PRIu64 ", \"gets\": %" PRIu64
                ", \"atomics\": %" PRIu64 "}",
                separator, size ? UINT64_C(1) << (size - 1) : 0, sum[SH_PUTS], sum[SH_GETS],
                sum[SH_ATOMICS]);
        separator = ",";
    }
    fputs("],\n", file);
}

static void print_traffic(FILE *file, struct sh_pe_profile *profile)
{
    const struct sh_target_profile *target = sh_profile_targets(profile);
    const char *separator = "";
    for (size_t i = 0; i < profile->target_count; i++, target++) {
        if (!sh_has_transfers(target))
            continue;
        fprintf(file, "%s[%" PRIu64, separator, target->pe);
        separator = ",";
        for (int kind = 0; kind < SH_TRANSFER_KINDS; kind++)
            fprintf(file, ",%" PRIu64 ",%" PRIu64, target->traffic.operations[kind],
                    target->traffic.bytes[kind]);
        putc(']', file);
    }
}

static void print_collective_traffic(FILE *file, struct sh_pe_profile *profile)
{
    const struct sh_target_profile *target = sh_profile_targets(profile);
    const char *separator = "";
    for (size_t i = 0; i < profile->target_count; i++, target++) {
        if (!target->collectives)
            continue;
        fprintf(file, "%s[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", separator, target->pe,
                target->collectives, target->collective_bytes);
        separator = ",";
    }
}

static void print_pe(FILE *file, struct sh_pe_profile *profile, int pe)
{
    static const char *const activities[SH_ACTIVITIES] = {
        [SH_IN_TRANSFERS] = "transfers", [SH_IN_OTHER_CALLS] = "other",
        [SH_IN_QUIET] = "quiet",         [SH_IN_COLLECTIVES] = "collectives",
        [SH_IN_WAITS] = "waits",         [SH_IN_LOCKS] = "locks"};
    fprintf(file, "%s\n {\"pe\": %d, \"host\": ", pe ? "," : "", pe);
    sh_json_print_string(file, profile->host);
    fprintf(file, ", \"recorded_ns\": %" PRIu64 ", \"peak_heap_bytes\": %" PRIu64 ",\n  \"ns\": {",
            profile->recorded_ns, profile->peak_heap_bytes);
    for (int i = 0; i < SH_ACTIVITIES; i++)
        fprintf(file, "%s\"%s\": %" PRIu64, i ? ", " : "", activities[i], profile->ns[i]);
    fputs("},\n  \"traffic\": [", file);
    print_traffic(file, profile);
    fputs("],\n  \"collective_traffic\": [", file);
    print_collective_traffic(file, profile);
    fputs(profile->is_missing ? "], \"missing\": true}" : "]}", file);
}

void sh_profile_print_json(FILE *file, const struct sh_job_profile *job)
{
    fprintf(file,
            "{\"format\": \"symheap-profile\", \"version\": %d, \"npes\": %d,\n\"command\": [",
            FORMAT_VERSION, job->npes);
    for (size_t at = 0; at < job->command_bytes; at += strlen(job->command + at) + 1) {
        fputs(at ? ", " : "", file);
        sh_json_print_string(file, job->command + at);
    }
    static const char *const endings[] = {[SH_ENDED_BY_FINALIZE] = "finalize",
                                          [SH_ENDED_BY_HANG] = "hang",
                                          [SH_ENDED_BY_SIGTERM] = "sigterm",
                                          [SH_ENDED_BY_GLOBAL_EXIT] = "global_exit"};
    fprintf(file, "],\n\"ending\": \"%s\",\n", endings[job->ending]);
    print_totals(file, "routines", sh_totals_by_routine(job));
    print_totals(file, "sites", sh_totals_by_site(job));
    print_totals(file, "stacks", sh_totals_by_stack(job));
    print_sizes(file, job);
    fputs("\"pes\": [", file);
    for (int pe = 0; pe < job->npes; pe++)
        print_pe(file, job->pes[pe], pe);
    fputs("]}\n", file);
}
