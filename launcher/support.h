/* Messages, strings and word lists. Running out of memory ends oshrun, so nothing returns NULL. */
#ifndef SH_LAUNCHER_SUPPORT_H
#define SH_LAUNCHER_SUPPORT_H

#include "base/diag.h"

#include <stddef.h>
#include <stdint.h>

/* Exit statuses of oshrun's own, as a shell uses them; that of a timeout is Open MPI 4's. */
enum {
    STATUS_USAGE = 2,
    STATUS_TIMED_OUT = 110,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128
};

/* One line on stderr, after "oshrun: ". The format may use %m. */
void complain(const char *format, ...) SH_PRINTF(1);
void warn_that(const char *format, ...) SH_PRINTF(1);
_Noreturn void quit(int status, const char *format, ...) SH_PRINTF(2);

uint64_t now_ms(void);

void *resize(void *memory, size_t count, size_t size);
/* Makes an array of `*count` elements hold at least `needed`. The new ones are zero. */
void *grow_zeroed(void *array, size_t *count, size_t needed, size_t size);
char *format_text(const char *format, ...) SH_PRINTF(1);

/* Cuts the blanks off both ends, in place. */
char *trim(char *text);

/* Reads a whole number from 1 to INT_MAX, with any blanks around it. */
bool parse_count(const char *text, int *count);

/* A growing, NULL-terminated list of strings, as exec and PMIx take them. It owns its strings. */
struct words {
    char **items;
    size_t count;
};

void words_add(struct words *words, const char *word);
void words_add_format(struct words *words, const char *format, ...) SH_PRINTF(2);
void words_add_pair(struct words *words, const char *first, const char *second);
void words_free(struct words *words);

/* The real path of a file of this installation, for the caller to free; NULL if it is missing. */
char *installed_file(const char *from_bindir);

#endif
