/* The profile's files, and its summary. */
#include "tools/profile/files.h"
#include "tools/profile/totals.h"
#include "tools/profile/trace.h"
#include "tools/record/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SITES_IN_SUMMARY = 3 };

/* The page is compiled in, so that an installed tree can move and has no file to miss. */
__asm__(".pushsection .rodata\n"
        "sh_page_template:\n"
        ".incbin \"tools/profile/page.html\"\n"
        ".byte 0\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const char sh_page_template[];
static const char PLACE_OF_DATA[] = "@PROFILE@";

static bool cannot_write(const char *path, struct sh_error *error)
{
    return sh_fail(error, "cannot write %.350s: %m; give --profile a file that PE 0 can write",
                   path);
}

static bool can_write(const char *path, struct sh_error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        unlink(path);
    else if (errno == EEXIST)
        fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 ? close(fd) == 0 : cannot_write(path, error);
}

bool sh_profile_can_write(const char *path, bool with_timeline, struct sh_error *error)
{
    char *json = sh_profile_json_path(path), *trace = sh_profile_trace_path(path);
    bool can = sh_profile_may_replace(path, with_timeline, error) && can_write(path, error) &&
               can_write(json, error) && (!with_timeline || can_write(trace, error));
    free(trace);
    free(json);
    return can;
}

static void print_page(FILE *file, const struct sh_job_profile *job)
{
    const char *place = strstr(sh_page_template, PLACE_OF_DATA);
    fwrite(sh_page_template, 1, (size_t)(place - sh_page_template), file);
    sh_profile_print_json(file, job);
    fputs(place + strlen(PLACE_OF_DATA), file);
}

static bool write_file(const char *path,
                       void (*print)(FILE *file, const struct sh_job_profile *job),
                       const struct sh_job_profile *job, struct sh_error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return cannot_write(path, error);
    print(file, job);
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || cannot_write(path, error);
}

static void print_traffic(const struct sh_job_profile *job, int present)
{
    struct sh_transfer_counts sum = {0};
    uint64_t collective_bytes = 0;
    for (int pe = 0; pe < job->npes; pe++) {
        const struct sh_target_profile *target = sh_profile_targets(job->pes[pe]);
        for (size_t i = 0; i < job->pes[pe]->target_count; i++, target++) {
            collective_bytes += target->collective_bytes;
            for (int kind = 0; kind < SH_TRANSFER_KINDS; kind++) {
                sum.operations[kind] += target->traffic.operations[kind];
                sum.bytes[kind] += target->traffic.bytes[kind];
            }
        }
    }
    sh_say("  %" PRIu64 " puts (%s), %" PRIu64 " gets (%s), %" PRIu64 " atomics; peak heap %s a PE",
           sum.operations[SH_PUTS], sh_size_text(sum.bytes[SH_PUTS]).text, sum.operations[SH_GETS],
           sh_size_text(sum.bytes[SH_GETS]).text, sum.operations[SH_ATOMICS],
           sh_size_text(job->pes[present]->peak_heap_bytes).text);
    if (collective_bytes)
        sh_say("  %s between PEs in collectives", sh_size_text(collective_bytes).text);
}

static double seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

static double seconds_waiting(const struct sh_pe_profile *profile)
{
    uint64_t ns = 0;
    for (int activity = SH_FIRST_WAITING; activity < SH_ACTIVITIES; activity++)
        ns += profile->ns[activity];
    return seconds(ns);
}

static void print_times(const struct sh_job_profile *job, int present)
{
    int least = present, most = present;
    for (int pe = 0; pe < job->npes; pe++) {
        if (job->pes[pe]->is_missing)
            continue;
        if (seconds_waiting(job->pes[pe]) < seconds_waiting(job->pes[least]))
            least = pe;
        if (seconds_waiting(job->pes[pe]) > seconds_waiting(job->pes[most]))
            most = pe;
    }
    sh_say("  waiting: from %.3f s on PE %d to %.3f s on PE %d", seconds_waiting(job->pes[least]),
           least, seconds_waiting(job->pes[most]), most);
    struct sh_totals sites = sh_totals_by_stack(job);
    for (size_t i = 0; i < sites.count && i < SITES_IN_SUMMARY; i++) {
        char lines[SH_MOST_LINES] = "";
        sh_lines_add(lines, NULL, sites.list[i].callers);
        sh_say_with_lines(lines, "  %.3f s a PE in %s at %s (%" PRIu64 " calls)",
                          seconds(sites.list[i].ns) / job->npes, sites.list[i].routine,
                          sites.list[i].site, sites.list[i].calls);
    }
    free(sites.list);
}

static void print_summary(const struct sh_job_profile *job, const char *page, const char *json)
{
    int missing = 0, present = -1;
    for (int pe = job->npes; pe-- > 0;) {
        missing += job->pes[pe]->is_missing;
        present = job->pes[pe]->is_missing ? present : pe;
    }
    sh_say("profile of %d PE%s over %.3f s written to %s and %s", job->npes,
           job->npes == 1 ? "" : "s", seconds(job->pes[present]->recorded_ns), page, json);
    if (missing)
        sh_say("  it lacks %d PE%s that did not answer", missing, missing == 1 ? "" : "s");
    print_traffic(job, present);
    print_times(job, present);
}

bool sh_profile_write(const struct sh_job_profile *job, const char *path, struct sh_error *error)
{
    char *json = sh_profile_json_path(path), *trace = sh_profile_trace_path(path);
    bool written = write_file(path, print_page, job, error) &&
                   write_file(json, sh_profile_print_json, job, error) &&
                   (!job->has_timeline || write_file(trace, sh_profile_print_trace, job, error));
    if (written)
        print_summary(job, path, json);
    if (written && job->has_timeline)
        sh_say("  open the timeline, %s, in Perfetto", trace);
    free(trace);
    free(json);
    return written;
}
