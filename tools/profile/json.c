/* The format is described in docs/debugging.md. Changing the meaning of a field, or removing one,
 * needs a new version. */
#include "tools/profile/totals.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

/* The length of the UTF-8 sequence of two or more bytes at `text`, or 0 if there is none. */
static size_t utf8_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = *text >= 0xf8   ? 0
                    : *text >= 0xf0 ? 4
                    : *text >= 0xe0 ? 3
                    : *text >= 0xc0 ? 2
                                    : 0;
    uint32_t code = *text & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

static void print_string(FILE *file, const char *string)
{
    putc('"', file);
    for (const unsigned char *text = (const unsigned char *)string; *text;) {
        size_t length = utf8_length(text);
        if (length)
            fwrite(text, 1, length, file);
        else if (*text >= 0x80)
            fputs("\\ufffd", file);
        else if (*text < ' ' || strchr("\"\\<>&", *text))
            fprintf(file, "\\u%04x", *text);
        else
            putc(*text, file);
        text += length ? length : 1;
    }
    putc('"', file);
}

static void print_totals(FILE *file, const char *name, struct sh_totals totals)
{
    fprintf(file, "\"%s\": [", name);
    for (const struct sh_total *total = totals.list; total < totals.list + totals.count; total++) {
        fprintf(file, "%s\n {\"routine\": ", total > totals.list ? "," : "");
        print_string(file, total->routine);
        if (*total->site) {
            fputs(", \"site\": ", file);
            print_string(file, total->site);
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
    for (size_t i = 0; i < profile->target_count; i++, target++) {
        fprintf(file, "%s[%" PRIu64, i ? "," : "", target->pe);
        for (int kind = 0; kind < SH_TRANSFER_KINDS; kind++)
            fprintf(file, ",%" PRIu64 ",%" PRIu64, target->traffic.operations[kind],
                    target->traffic.bytes[kind]);
        putc(']', file);
    }
}

static void print_pe(FILE *file, struct sh_pe_profile *profile, int pe)
{
    static const char *const activities[SH_ACTIVITIES] = {
        [SH_IN_TRANSFERS] = "transfers", [SH_IN_OTHER_CALLS] = "other",
        [SH_IN_QUIET] = "quiet",         [SH_IN_COLLECTIVES] = "collectives",
        [SH_IN_WAITS] = "waits",         [SH_IN_LOCKS] = "locks"};
    fprintf(file, "%s\n {\"pe\": %d, \"host\": ", pe ? "," : "", pe);
    print_string(file, profile->host);
    fprintf(file, ", \"recorded_ns\": %" PRIu64 ", \"peak_heap_bytes\": %" PRIu64 ",\n  \"ns\": {",
            profile->recorded_ns, profile->peak_heap_bytes);
    for (int i = 0; i < SH_ACTIVITIES; i++)
        fprintf(file, "%s\"%s\": %" PRIu64, i ? ", " : "", activities[i], profile->ns[i]);
    fputs("},\n  \"traffic\": [", file);
    print_traffic(file, profile);
    fputs("]}", file);
}

void sh_profile_print_json(FILE *file, const struct sh_job_profile *job)
{
    fprintf(file,
            "{\"format\": \"symheap-profile\", \"version\": %d, \"npes\": %d,\n\"command\": [",
            FORMAT_VERSION, job->npes);
    for (size_t at = 0; at < job->command_bytes; at += strlen(job->command + at) + 1) {
        fputs(at ? ", " : "", file);
        print_string(file, job->command + at);
    }
    fputs("],\n", file);
    print_totals(file, "routines", sh_totals_by_routine(job));
    print_totals(file, "sites", sh_totals_by_site(job));
    print_sizes(file, job);
    fputs("\"pes\": [", file);
    for (int pe = 0; pe < job->npes; pe++)
        print_pe(file, job->pes[pe], pe);
    fputs("]}\n", file);
}
