#include "launcher/support.h"

#include "base/machine.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_line(const char *kind, const char *format, va_list arguments)
{
    char text[1400];
    vsnprintf(text, sizeof text, format, arguments);
    for (char *c = text; *c; c++) {
        if (iscntrl((unsigned char)*c)) /* from a quoted value; it must not drive the terminal */
            *c = '?';
    }
    fprintf(stderr, "oshrun: %s%s\n", kind, text);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void warn_that(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("warning: ", format, arguments);
    va_end(arguments);
}

void quit(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
    _exit(status);
}

uint64_t now_ms(void)
{
    return sh_now_ns() / 1000000;
}

void *resize(void *memory, size_t count, size_t size)
{
    void *resized = reallocarray(memory, count, size);
    if (!resized)
        quit(EXIT_FAILURE, "out of memory");
    return resized;
}

void *grow_zeroed(void *array, size_t *count, size_t needed, size_t size)
{
    if (needed <= *count)
        return array;
    char *grown = resize(array, needed, size);
    memset(grown + *count * size, 0, (needed - *count) * size);
    *count = needed;
    return grown;
}

static char *format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        quit(EXIT_FAILURE, "out of memory");
    return text;
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

bool parse_count(const char *text, int *count)
{
    char *end;
    errno = 0;
    long value = strtol(text, &end, 10);
    while (isspace((unsigned char)*end))
        end++;
    if (errno || *end || value < 1 || value > INT_MAX)
        return false;
    *count = (int)value;
    return true;
}

void words_add(struct words *words, const char *word)
{
    words_add_format(words, "%s", word);
}

void words_add_format(struct words *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    words->items = resize(words->items, words->count + 2, sizeof *words->items);
    words->items[words->count++] = format_list(format, arguments);
    words->items[words->count] = NULL;
    va_end(arguments);
}

void words_add_pair(struct words *words, const char *first, const char *second)
{
    words_add(words, first);
    words_add(words, second);
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

char *installed_file(const char *from_bindir)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return NULL;
    char *expected = format_text("%s/%s", dirname(self), from_bindir);
    char *path = realpath(expected, NULL);
    free(expected);
    free(self);
    return path;
}
