#include "launcher/environment.h"

#include "base/settings.h"
#include "tools/profile/files.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `name` ends at its '=', if it has one. */
static char **find(const struct words *environment, const char *name)
{
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < environment->count; i++) {
        if (strncmp(environment->items[i], name, length) == 0 &&
            environment->items[i][length] == '=')
            return &environment->items[i];
    }
    return NULL;
}

bool environment_has(const struct words *environment, const char *name)
{
    return find(environment, name) != NULL;
}

void environment_set(struct words *environment, const char *assignment)
{
    char **entry = find(environment, assignment);
    if (entry) {
        free(*entry);
        *entry = format_text("%s", assignment);
    } else {
        words_add(environment, assignment);
    }
}

static void set(struct words *environment, const char *name, const char *value)
{
    char *assignment = format_text("%s=%s", name, value);
    environment_set(environment, assignment);
    free(assignment);
}

void environment_export(struct words *environment, const struct words *exports)
{
    for (size_t i = 0; i < exports->count; i++) {
        const char *export = exports->items[i];
        if (strchr(export, '='))
            environment_set(environment, export);
        else if (getenv(export))
            set(environment, export, getenv(export));
    }
}

char *environment_setting(const struct words *environment, const char *name)
{
    char **entry = find(environment, name);
    char *padded = format_text("%s", entry ? strchr(*entry, '=') + 1 : "");
    char *value = format_text("%s", trim(padded));
    free(padded);
    return value;
}

/* A bad value turns nothing on, and is for the PEs to report. */
static bool is_on(const struct words *environment, const char *name)
{
    char *value = environment_setting(environment, name);
    bool on = false;
    bool is_read = sh_settings_read_switch(value, &on);
    free(value);
    return is_read && on;
}

bool environment_asks_for_tools(const struct words *environment)
{
    char *timeout = environment_setting(environment, "SYMHEAP_HANG_TIMEOUT");
    char *profile = environment_setting(environment, "SYMHEAP_PROFILE");
    double seconds;
    bool asks = is_on(environment, "SYMHEAP_CHECK") || is_on(environment, "SYMHEAP_CHECK_RACES") ||
                (sh_settings_read_seconds(timeout, &seconds) && seconds > 0) || *profile;
    free(profile);
    free(timeout);
    return asks;
}

/* Adds to both ends of a list that colons separate. `first` or `last` may be empty. */
static void extend(struct words *environment, const char *name, const char *first, const char *last)
{
    char **entry = find(environment, name);
    const char *old = entry ? strchr(*entry, '=') + 1 : getenv(name);
    if (!old)
        old = "";
    char *value = format_text("%s%s%s%s%s", first, *first && *old ? ":" : "", old,
                              *last && *old ? ":" : "", last);
    set(environment, name, value);
    free(value);
}

static void preload_tools(struct words *environment)
{
    const char *name = is_on(environment, "SYMHEAP_CHECK_RACES")
                           ? SH_BIN_TO_PKGLIB "/libshmem-races.so"
                           : SH_BIN_TO_PKGLIB "/libshmem-tools.so";
    char *library = installed_file(name);
    if (!library)
        quit(EXIT_FAILURE, "cannot find %s from oshrun's directory; install Symheap again", name);
    if (strpbrk(library, " :"))
        quit(EXIT_FAILURE,
             "LD_PRELOAD cannot name '%s'; install Symheap under a path without blanks or colons",
             library);
    /* Last, so that a profiler of the user's own still sees each call first. */
    extend(environment, "LD_PRELOAD", "", library);
    /* GCC's AddressSanitizer otherwise refuses to run behind a preloaded library. */
    extend(environment, "ASAN_OPTIONS", "", "verify_asan_link_order=0");
    free(library);
}

/* PMIx leaks, which would fail every program built with AddressSanitizer. The user's own options
 * come later, and so win. */
static void suppress_foreign_leaks(struct words *environment)
{
    char *file = installed_file(SH_BIN_TO_PKGDATA "/leaks.supp");
    if (file && !strchr(file, '"')) {
        char *options = format_text("suppressions=\"%s\":print_suppressions=0", file);
        extend(environment, "LSAN_OPTIONS", options, "");
        free(options);
    }
    free(file);
}

/* Absolute, as the PEs may change directory. Checked now, not after hours of running. */
static void set_profile(struct words *environment, const char *origin, const char *file)
{
    char *for_folder = format_text("%s", file), *for_name = format_text("%s", file);
    struct stat status;
    if (file[strlen(file) - 1] == '/' || (stat(file, &status) == 0 && S_ISDIR(status.st_mode)))
        quit(STATUS_USAGE, "%s '%s' is a directory; name a file, such as profile.html", origin,
             file);
    char *folder = realpath(dirname(for_folder), NULL);
    if (!folder || access(folder, W_OK) != 0)
        quit(STATUS_USAGE, "%s '%s': cannot write in its directory: %m", origin, file);
    struct sh_error error;
    if (!sh_profile_may_replace(file, is_on(environment, "SYMHEAP_TIMELINE"), &error))
        quit(STATUS_USAGE, "%s: %s", origin, error.text);
    char *path = format_text("%s/%s", folder, basename(for_name));
    set(environment, "SYMHEAP_PROFILE", path);
    free(path);
    free(folder);
    free(for_name);
    free(for_folder);
}

struct words environment_of_job(const struct options *options)
{
    struct words environment = {0};
    for (char **entry = environ; *entry; entry++) {
        if (starts_with(*entry, "SHMEM_") || starts_with(*entry, "SMA_") ||
            starts_with(*entry, "SYMHEAP_"))
            environment_set(&environment, *entry);
    }
    environment_export(&environment, &options->exports);
    suppress_foreign_leaks(&environment);
    if (options->check)
        set(&environment, "SYMHEAP_CHECK", "on");
    if (options->check_races)
        set(&environment, "SYMHEAP_CHECK_RACES", "on");
    if (options->keep_going && !is_on(&environment, "SYMHEAP_CHECK") &&
        !is_on(&environment, "SYMHEAP_CHECK_RACES"))
        quit(STATUS_USAGE,
             "--keep-going has no findings to go on from; add --check or --check-races");
    if (options->keep_going)
        set(&environment, "SYMHEAP_KEEP_GOING", "on");
    if (options->timeline)
        set(&environment, "SYMHEAP_TIMELINE", "on");
    if (options->hang_timeout)
        set(&environment, "SYMHEAP_HANG_TIMEOUT", options->hang_timeout);
    char *profile = environment_setting(&environment, "SYMHEAP_PROFILE");
    if (options->profile)
        set_profile(&environment, "--profile", options->profile);
    else if (*profile)
        set_profile(&environment, "SYMHEAP_PROFILE", profile);
    else if (options->timeline)
        quit(STATUS_USAGE, "--timeline is part of a profile; add --profile FILE.html");
    free(profile);
    if (environment_asks_for_tools(&environment))
        preload_tools(&environment);
    return environment;
}
