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
void sh_say(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    for (char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ') /* from a file's name; it must not drive the terminal */
            *c = '?';
    }
    char prefix[] = "symheap: ", end[] = "\n";
    struct iovec parts[] = {{prefix, strlen(prefix)}, {text, (size_t)length}, {end, 1}};
    while (writev(STDERR_FILENO, parts, 3) < 0 && errno == EINTR) {
    }
    free(text);
}
