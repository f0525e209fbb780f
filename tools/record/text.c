#include "tools/record/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

void sh_text_add(struct sh_text *line, const char *format, ...)
{
    size_t used = strlen(line->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text + used, sizeof line->text - used, format, arguments);
    va_end(arguments);
}

/* Not through stdio, whose lock a stuck thread may hold. */
static void say(const char *lines, const char *format, va_list arguments)
{
    char *text;
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        return;
    for (char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ') /* from a file's name; it must not drive the terminal */
            *c = '?';
    }
    char prefix[] = "symheap: ", end[] = "\n";
    struct iovec parts[] = {
        {prefix, strlen(prefix)}, {text, (size_t)length}, {end, 1}, {(char *)lines, strlen(lines)}};
    while (writev(STDERR_FILENO, parts, 4) < 0 && errno == EINTR) {
    }
    free(text);
}

void sh_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

void sh_say_with_lines(const char *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(lines, format, arguments);
    va_end(arguments);
}

static void add_line(char lines[static SH_MOST_LINES], int indent, const char *text, size_t length)
{
    size_t used = strlen(lines);
    if (used + (size_t)indent + length + 2 <= SH_MOST_LINES)
        snprintf(lines + used, SH_MOST_LINES - used, "%*s%.*s\n", indent, "", (int)length, text);
}

void sh_lines_add(char lines[static SH_MOST_LINES], const char *heading, const char *more)
{
    enum { HEADING_INDENT = 11, INDENT = 13 }; /* beyond "symheap: " and a report's own */
    if (*more && heading)
        add_line(lines, HEADING_INDENT, heading, strlen(heading));
    for (const char *end; (end = strchr(more, '\n')); more = end + 1)
        add_line(lines, INDENT, more, (size_t)(end - more));
}
