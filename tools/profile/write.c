/* The profile's two files, and its summary. */
#include "tools/profile/files.h"
#include "tools/profile/totals.h"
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

bool sh_profile_can_write(const char *path, struct sh_error *error)
{
    char *json = sh_profile_json_path(path);
    bool can =
        sh_profile_may_replace(path, error) && can_write(path, error) && can_write(json, error);
    free(json);
    return can;
}

/* `template` is the text around the data. */
static bool write_file(const char *path, const char *template, const struct sh_job_profile *job,
                       struct sh_error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return cannot_write(path, error);
    const char *place = strstr(template, PLACE_OF_DATA);
    fwrite(template, 1, (size_t)(place - template), file);
    sh_profile_print_json(file, job);
    fputs(place + strlen(PLACE_OF_DATA), file);
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || cannot_write(path, error);
}

static void print_traffic(const struct sh_job_profile *job)
{
    struct sh_transfer_counts sum = {0};
    for (int pe = 0; pe < job->npes; pe++) {
        const struct sh_target_profile *target = sh_profile_targets(job->pes[pe]);
        for (size_t i = 0; i < job->pes[pe]->target_count; i++, target++) {
            for (int kind = 0; kind < SH_TRANSFER_KINDS; kind++) {
                sum.operations[kind] += target->traffic.operations[kind];
                sum.bytes[kind] += target->traffic.bytes[kind];
            }
        }
    }
    sh_say("  %" PRIu64 " puts (%s), %" PRIu64 " gets (%s), %" PRIu64 " atomics; peak heap %s a PE",
           sum.operations[SH_PUTS], sh_size_text(sum.bytes[SH_PUTS]).text, sum.operations[SH_GETS],
           sh_size_text(sum.bytes[SH_GETS]).text, sum.operations[SH_ATOMICS],
           sh_size_text(job->pes[0]->peak_heap_bytes).text);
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

static void print_times(const struct sh_job_profile *job)
{
    int least = 0, most = 0;
    for (int pe = 1; pe < job->npes; pe++) {
        if (seconds_waiting(job->pes[pe]) < seconds_waiting(job->pes[least]))
            least = pe;
        if (seconds_waiting(job->pes[pe]) > seconds_waiting(job->pes[most]))
            most = pe;
    }
    sh_say("  waiting: from %.3f s on PE %d to %.3f s on PE %d", seconds_waiting(job->pes[least]),
           least, seconds_waiting(job->pes[most]), most);
    struct sh_totals sites = sh_totals_by_site(job);
    for (size_t i = 0; i < sites.count && i < SITES_IN_SUMMARY; i++)
        sh_say("  %.3f s a PE in %s at %s (%" PRIu64 " calls)",
               seconds(sites.list[i].ns) / job->npes, sites.list[i].routine, sites.list[i].site,
               sites.list[i].calls);
    free(sites.list);
}

bool sh_profile_write(const struct sh_job_profile *job, const char *path, struct sh_error *error)
{
    char *json = sh_profile_json_path(path);
    bool written = write_file(path, sh_page_template, job, error) &&
                   write_file(json, PLACE_OF_DATA, job, error);
    if (written) {
        sh_say("profile of %d PE%s over %.3f s written to %s and %s", job->npes,
               job->npes == 1 ? "" : "s", seconds(job->pes[0]->recorded_ns), path, json);
        print_traffic(job);
        print_times(job);
    }
    free(json);
    return written;
}
