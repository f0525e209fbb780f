#include "base/diag.h"

#include "base/upcalls.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int own_pe = -1;
static bool debugging;
static struct sh_fatal_hooks fatal_hooks;
static sh_site_finder *find_site;

void sh_diag_set_fatal_hooks(struct sh_fatal_hooks hooks)
{
    fatal_hooks = hooks;
}

void sh_diag_set_site_finder(sh_site_finder *find)
{
    find_site = find;
}

void sh_diag_set_pe(int pe)
{
    own_pe = pe;
}

void sh_diag_set_debug(bool on)
{
    debugging = on;
}

/* One write, so that lines of different PEs and threads never mix. */
static void print_line(const char *kind, const char *routine, struct sh_origin origin,
                       const char *format, va_list arguments)
{
    int saved_errno = errno;
    char text[1400];
    vsnprintf(text, sizeof text, format, arguments);
    if (origin.site)
        snprintf(text + strlen(text), sizeof text - strlen(text), " (called at %s)", origin.site);
    for (char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ') /* from a quoted value; it must not drive the terminal */
            *c = '?';
    }
    char pe[24] = "";
    if (own_pe >= 0)
        snprintf(pe, sizeof pe, "PE %d: ", own_pe);
    char line[sizeof text + 200 + SH_MOST_LINES];
    snprintf(line, sizeof line, "symheap: %s%.20s%.100s%s%s\n%s", pe, kind, routine ? routine : "",
             routine ? ": " : "", text, origin.lines ? origin.lines : "");
    while (write(STDERR_FILENO, line, strlen(line)) < 0 && errno == EINTR) {
    }
    errno = saved_errno;
}

bool sh_fail(struct sh_error *error, const char *format, ...)
{
    char text[sizeof error->text]; /* an argument may be error->text itself */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(error->text, text, sizeof text);
    return false;
}

static _Noreturn void report_and_exit(const char *routine, const char *lines, const char *format,
                                      va_list arguments)
{
    static atomic_flag dying = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&dying)) {
        sleep(2); /* the first thread to fail has the cause, and ends the process sooner */
        _exit(EXIT_FAILURE);
    }
    int cause = errno;
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    struct sh_origin origin =
        routine && find_site ? find_site(routine) : (struct sh_origin){.lines = lines};
    errno = cause;
    print_line("", routine, origin, format, arguments);
    if (fatal_hooks.after_message)
        fatal_hooks.after_message();
    _exit(EXIT_FAILURE);
}

void sh_die(const char *routine, const char *format, ...)
{
    if (fatal_hooks.before_message)
        fatal_hooks.before_message();
    va_list arguments;
    va_start(arguments, format);
    report_and_exit(routine, NULL, format, arguments);
}

void sh_die_with_lines(const char *lines, const char *format, ...)
{
    if (fatal_hooks.before_message)
        fatal_hooks.before_message();
    va_list arguments;
    va_start(arguments, format);
    report_and_exit(NULL, lines, format, arguments);
}

/* With no routine, and so no search for its site, which would take a lock. */
SH_PRINTF(1) static _Noreturn void die_under_any_lock(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_and_exit(NULL, NULL, format, arguments);
}

void sh_die_at_once(const char *routine, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", routine, (struct sh_origin){0}, format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

void sh_warn(const char *routine, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("warning: ", routine, (struct sh_origin){0}, format, arguments);
    va_end(arguments);
}

void sh_debug(const char *format, ...)
{
    if (!debugging)
        return;
    va_list arguments;
    va_start(arguments, format);
    print_line("debug: ", NULL, (struct sh_origin){0}, format, arguments);
    va_end(arguments);
}

void *sh_alloc(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        die_under_any_lock("no private memory for %zu items of %zu bytes; raise the memory limit",
                           count, size);
    return memory;
}

struct sh_size_text sh_size_text(size_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    while (amount >= 1024) {
        amount /= 1024;
        unit++;
    }
    struct sh_size_text size;
    snprintf(size.text, sizeof size.text, "%.4g %s", amount, units[unit]);
    return size;
}
