/* Messages to the user. Each is one line on stderr: "symheap: PE 3: shmem_long_p: text".
 * The text gives the bad value and, after a semicolon, the remedy. `routine` may be NULL. */
#ifndef SH_BASE_DIAG_H
#define SH_BASE_DIAG_H

#include <stdbool.h>
#include <stddef.h>

#define SH_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* Why something failed, for a caller that may still fall back. */
struct sh_error {
    char text[512];
};

/* Fills `error` and returns false. The format may use %m. */
bool sh_fail(struct sh_error *error, const char *format, ...) SH_PRINTF(2);

/* Ends the whole job with status 1. Any thread may call it, with no lock held: see upcalls.h. */
_Noreturn void sh_die(const char *routine, const char *format, ...) SH_PRINTF(2)
    __attribute__((cold));

/* `lines`, of up to SH_MOST_LINES bytes, follow the message as they are. */
enum { SH_MOST_LINES = 2000 };
_Noreturn void sh_die_with_lines(const char *lines, const char *format, ...) SH_PRINTF(2);
/* Ends this PE with status 1, and leaves the rest to the launcher. For a handler of faults. */
_Noreturn void sh_die_at_once(const char *routine, const char *format, ...) SH_PRINTF(2)
    __attribute__((cold));
void sh_warn(const char *routine, const char *format, ...) SH_PRINTF(2);
/* Prints only under SHMEM_DEBUG. */
void sh_debug(const char *format, ...) SH_PRINTF(1);

/* Zeroed private memory, to be released with free. Dies rather than return NULL, in a way that is
 * safe with a lock held. */
void *sh_alloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));

/* "1.5 GiB", for messages: sh_size_text(bytes).text */
struct sh_size_text {
    char text[24];
};
struct sh_size_text sh_size_text(size_t bytes);

void sh_diag_set_pe(int pe);
void sh_diag_set_debug(bool on);

#endif
