/* The profile's files. Inline, because oshrun checks them too, and links none of the tools. */
#ifndef SH_TOOLS_PROFILE_FILES_H
#define SH_TOOLS_PROFILE_FILES_H

#include "base/diag.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* The value that oshrun queues with SIGTERM after a failure, which is to end the PEs at once. */
enum { SH_SIGTERM_WITHOUT_PROFILE = 0x53484d46 };

/* For the caller to free: run.html gives run.json, and any other name gains the ending. */
static inline char *sh_profile_path_ending_in(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    bool is_page = dot && (strcasecmp(dot, ".html") == 0 || strcasecmp(dot, ".htm") == 0);
    size_t stem = is_page ? (size_t)(dot - path) : strlen(path), bytes = stem + strlen(ending) + 1;
    char *json = sh_alloc(bytes, 1);
    snprintf(json, bytes, "%.*s%s", (int)stem, path, ending);
    return json;
}

static inline char *sh_profile_json_path(const char *path)
{
    return sh_profile_path_ending_in(path, ".json");
}

static inline char *sh_profile_trace_path(const char *path)
{
    return sh_profile_path_ending_in(path, ".trace.json");
}

/* Whether the file holds nothing, or has `mark` near its start. */
static inline bool sh_profile_may_replace_file(const char *path, const char *mark,
                                               struct sh_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    char start[1024];
    size_t length = 0;
    FILE *file = fopen(path, "re");
    if (file) {
        length = fread(start, 1, sizeof start, file);
        fclose(file);
    }
    return memmem(start, length, mark, strlen(mark)) ||
           sh_fail(error,
                   "%.350s exists and is not a Symheap profile; remove it, or choose another name",
                   path);
}

/* Whether a profile at `path` would overwrite nothing but an earlier one. */
static inline bool sh_profile_may_replace(const char *path, bool with_timeline,
                                          struct sh_error *error)
{
    char *json = sh_profile_json_path(path), *trace = sh_profile_trace_path(path);
    bool may =
        sh_profile_may_replace_file(path, "<title>Symheap profile</title>", error) &&
        sh_profile_may_replace_file(json, "\"symheap-profile\"", error) &&
        (!with_timeline || sh_profile_may_replace_file(trace, "\"symheap-timeline\"", error));
    free(trace);
    free(json);
    return may;
}

#endif
