/* Users' text within JSON. */
#ifndef SH_TOOLS_PROFILE_JSON_TEXT_H
#define SH_TOOLS_PROFILE_JSON_TEXT_H

#include <stdio.h>

/* The result is also safe within an HTML script element. */
void sh_json_print_string(FILE *file, const char *string);

/* An array, with a string for each line. */
void sh_json_print_lines(FILE *file, const char *lines);

#endif
