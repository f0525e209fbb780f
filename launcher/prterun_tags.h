/* Sorts prterun's output by PE. Left to put lines together itself, prterun joins the unfinished
 * line of one PE to the next output of any other. So it is asked to pass on each piece as it comes,
 * behind a tag such as "[prterun-host-123@1,7]<stdout>: ". */
#ifndef SH_LAUNCHER_PRTERUN_TAGS_H
#define SH_LAUNCHER_PRTERUN_TAGS_H

#include <stdbool.h>
#include <stddef.h>

/* The value of prterun's --output. */
#define PRTERUN_TAGGED_PIECES "tag-fullname:raw"

/* Takes what prterun wrote to `fd`, STDOUT_FILENO or STDERR_FILENO, and hands it to lines_add.
 * Returns false if the reader has left. */
bool prterun_tags_sort(int fd, const char *bytes, size_t size);

/* At the end of that output. */
void prterun_tags_flush(int fd);

#endif
