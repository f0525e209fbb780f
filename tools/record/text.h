/* A line of text that is built in pieces, and cut short when it is full. */
#ifndef SH_TOOLS_RECORD_TEXT_H
#define SH_TOOLS_RECORD_TEXT_H

#include "base/diag.h"

struct sh_text {
    char text[400];
};

void sh_text_add(struct sh_text *line, const char *format, ...) SH_PRINTF(2);

/* Writes "symheap: " and a line of any length to stderr, in one piece. */
void sh_say(const char *format, ...) SH_PRINTF(1);
void sh_say_with_lines(const char *lines, const char *format, ...) SH_PRINTF(2);

/* Appends `more`, indented, under `heading` if that is not NULL. Without `more` it adds nothing. */
void sh_lines_add(char lines[static SH_MOST_LINES], const char *heading, const char *more);

#endif
