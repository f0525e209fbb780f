/* The writer reads each PE's profile through that PE's window, so nodes need no common file system.
 */
#include "tools/profile/gather.h"

#include "base/machine.h"
#include "base/settings.h"
#include "tools/profile/snapshot.h"
#include "tools/record/area.h"
#include "tools/record/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WINDOW_BYTES = 512 << 10 };

/* It halves with each silent PE, which bounds the wait for them all. */
static const uint64_t PATIENCE_NS = 1000000000;
/* Longer than that wait, which the writer may have to sit out before it comes to a sender. */
static const uint64_t SENDER_PATIENCE_NS = 5000000000;

/* What one other PE writes here. */
struct progress {
    uint64_t bytes_offered; /* of that PE's profile, so far */
    uint64_t bytes_taken;   /* of ours */
};

/* In the area. */
static char *window; /* the next part of the profile */
static struct progress *from;

static const char SETTING[] = "SYMHEAP_PROFILE";
static char *path; /* absolute, as the program may change its directory */

static atomic_bool has_taken_part;
static uint64_t patience_ns; /* what is left */

void sh_gather_connect(void)
{
    has_taken_part = false;
    window = sh_area_take(WINDOW_BYTES, 1);
    from = sh_area_take((size_t)sh_tools.npes, sizeof *from);
}

void sh_gather_choose_path(void)
{
    if (path)
        return;
    char *directory = *sh_settings.profile == '/' ? NULL : getcwd(NULL, 0);
    size_t bytes = (directory ? strlen(directory) : 0) + strlen(sh_settings.profile) + 2;
    path = sh_alloc(bytes, 1);
    snprintf(path, bytes, "%s%s%s", directory ? directory : "", directory ? "/" : "",
             sh_settings.profile);
    free(directory);
    struct sh_error error;
    if (sh_tools.me == 0 && !sh_profile_can_write(path, sh_settings.timeline, &error))
        sh_tools.runtime->die(NULL, "%s: %s", SETTING, error.text);
}

/* Returns 0 once patience has run out. A PE that has left the program is no fault here. */
static uint64_t wait_for_more(const uint64_t *word, uint64_t than)
{
    /* A PE that has begun to send does not pay for the silence of others. */
    uint64_t limit_ns = than && patience_ns < PATIENCE_NS ? PATIENCE_NS : patience_ns;
    struct sh_wait wait = sh_wait_for(SETTING, SH_WAIT_UNWATCHED);
    uint64_t start_ns = sh_now_ns();
    while (sh_area_read(word) <= than) {
        if (sh_now_ns() - start_ns > limit_ns) {
            patience_ns /= 2;
            return 0;
        }
        sh_tools.runtime->pause(&wait);
    }
    return sh_area_read(word);
}

/* The last part stays in the window, whenever the writer comes for it. */
static void send_profile(const struct sh_pe_profile *profile, int writer, bool awaits_writer)
{
    size_t total = sh_profile_bytes(profile);
    for (size_t sent = 0; sent < total;) {
        size_t bytes = total - sent < WINDOW_BYTES ? total - sent : WINDOW_BYTES;
        memcpy(window, (const char *)profile + sent, bytes);
        sh_tools.runtime->set(&from[sh_tools.me].bytes_offered, sent + bytes, writer);
        if ((sent + bytes == total && !awaits_writer) ||
            !wait_for_more(&from[writer].bytes_taken, sent))
            return;
        sent += bytes;
    }
}

/* NULL if the PE falls silent. */
static struct sh_pe_profile *receive_profile(int pe)
{
    const uint64_t *offered = &from[pe].bytes_offered;
    struct sh_pe_profile head;
    if (!wait_for_more(offered, 0))
        return NULL;
    sh_tools.runtime->get(&head, window, sizeof head, pe);
    size_t total = sh_profile_bytes(&head);
    struct sh_pe_profile *profile = sh_alloc(1, total);
    for (size_t taken = 0, end; taken < total; taken = end) {
        if (!(end = wait_for_more(offered, taken))) {
            free(profile);
            return NULL;
        }
        sh_tools.runtime->get((char *)profile + taken, window, end - taken, pe);
        sh_tools.runtime->set(&from[sh_tools.me].bytes_taken, end, pe);
    }
    return profile;
}

/* For the caller to free; NULL without /proc. */
static char *read_command(size_t *bytes)
{
    char *command = NULL;
    FILE *in = fopen("/proc/self/cmdline", "re"),
         *out = in ? open_memstream(&command, bytes) : NULL;
    for (int c; out && (c = getc(in)) != EOF;)
        putc(c, out);
    if (out)
        fclose(out);
    if (in)
        fclose(in);
    return command;
}

static void gather_and_write(struct sh_pe_profile *own, enum sh_ending ending)
{
    static struct sh_pe_profile missing = {.is_missing = true};
    struct sh_job_profile job = {
        .npes = sh_tools.npes, .ending = ending, .has_timeline = sh_settings.timeline};
    job.pes = sh_alloc((size_t)job.npes, sizeof(struct sh_pe_profile *));
    for (int pe = 0; pe < job.npes; pe++) {
        struct sh_pe_profile *profile = pe == sh_tools.me ? own : receive_profile(pe);
        job.pes[pe] = profile ? profile : &missing;
    }
    char *command = read_command(&job.command_bytes);
    job.command = command;
    struct sh_error error;
    if (!sh_profile_write(&job, path, &error))
        sh_tools.runtime->die(SETTING, "%s", error.text);
    free(command);
    for (int pe = 0; pe < job.npes; pe++)
        if (job.pes[pe] != own && job.pes[pe] != &missing)
            free(job.pes[pe]);
    free(job.pes);
}

bool sh_gather(int writer, enum sh_ending ending)
{
    if (atomic_exchange(&has_taken_part, true))
        return false;
    bool has_finalized = ending == SH_ENDED_BY_FINALIZE;
    patience_ns = has_finalized           ? UINT64_MAX
                  : sh_tools.me == writer ? PATIENCE_NS
                                          : SENDER_PATIENCE_NS;
    struct sh_pe_profile *own = sh_profile_snapshot();
    if (sh_tools.me == writer)
        gather_and_write(own, ending);
    else
        send_profile(own, writer, has_finalized);
    free(own);
    return sh_tools.me == writer;
}
