/* PE 0 reads each PE's profile through that PE's window, so nodes need no common file system. */
#include "tools/profile/profile.h"

#include "base/settings.h"
#include "tools/record/area.h"
#include "tools/record/job.h"
#include "tools/record/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WINDOW_BYTES = 512 << 10 };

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

void sh_profile_connect(void)
{
    window = sh_area_take(WINDOW_BYTES, 1);
    from = sh_area_take((size_t)sh_tools.npes, sizeof *from);
}

void sh_profile_choose_path(void)
{
    if (sh_tools.me != 0 || path)
        return;
    char *directory = *sh_settings.profile == '/' ? NULL : getcwd(NULL, 0);
    size_t bytes = (directory ? strlen(directory) : 0) + strlen(sh_settings.profile) + 2;
    path = sh_alloc(bytes, 1);
    snprintf(path, bytes, "%s%s%s", directory ? directory : "", directory ? "/" : "",
             sh_settings.profile);
    free(directory);
    struct sh_error error;
    if (!sh_profile_can_write(path, &error))
        sh_tools.runtime->die(NULL, "%s: %s", SETTING, error.text);
}

/* Every PE has left the program by now, so the runtime must not take that for a fault. */
static uint64_t wait_for_more(const uint64_t *word, uint64_t than)
{
    struct sh_wait wait = sh_wait_for(SETTING, SH_WAIT_UNWATCHED);
    while (sh_area_read(word) <= than)
        sh_tools.runtime->pause(&wait);
    return sh_area_read(word);
}

static void send_profile(const struct sh_pe_profile *profile)
{
    size_t total = sh_profile_bytes(profile);
    for (size_t sent = 0; sent < total;) {
        size_t bytes = total - sent < WINDOW_BYTES ? total - sent : WINDOW_BYTES;
        memcpy(window, (const char *)profile + sent, bytes);
        sh_tools.runtime->set(&from[sh_tools.me].bytes_offered, sent + bytes, 0);
        sent = wait_for_more(&from[0].bytes_taken, sent);
    }
}

static struct sh_pe_profile *receive_profile(int pe)
{
    const uint64_t *offered = &from[pe].bytes_offered;
    struct sh_pe_profile head;
    wait_for_more(offered, 0);
    sh_tools.runtime->get(&head, window, sizeof head, pe);
    size_t total = sh_profile_bytes(&head);
    struct sh_pe_profile *profile = sh_alloc(1, total);
    for (size_t taken = 0; taken < total;) {
        size_t bytes = wait_for_more(offered, taken) - taken;
        sh_tools.runtime->get((char *)profile + taken, window, bytes, pe);
        taken += bytes;
        sh_tools.runtime->set(&from[0].bytes_taken, taken, pe);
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

static void gather_and_write(struct sh_pe_profile *own)
{
    struct sh_job_profile job = {.npes = sh_tools.npes};
    job.pes = sh_alloc((size_t)job.npes, sizeof(struct sh_pe_profile *));
    job.pes[0] = own;
    for (int pe = 1; pe < job.npes; pe++)
        job.pes[pe] = receive_profile(pe);
    char *command = read_command(&job.command_bytes);
    job.command = command;
    struct sh_error error;
    if (!sh_profile_write(&job, path, &error))
        sh_tools.runtime->die(SETTING, "%s", error.text);
    free(command);
    for (int pe = 1; pe < job.npes; pe++)
        free(job.pes[pe]);
    free(job.pes);
}

void sh_profile_finish(struct sh_thread *thread)
{
    if (thread->blocking) /* shmem_finalize, whose wait for the other PEs is over */
        sh_profile_count(thread->blocking, thread);
    struct sh_pe_profile *own = sh_profile_snapshot();
    if (sh_tools.me == 0)
        gather_and_write(own);
    else
        send_profile(own);
    free(own);
}
