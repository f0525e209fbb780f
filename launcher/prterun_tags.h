/* Sorts prterun's output by PE. Left to put lines together itself, prterun joins the unfinished
 * line of one PE to the next output of any other. So it is asked to pass on each piece as it comes,
 * as in <stdout nspace="prterun-host-123@1" rank="7">text&#010;</stdout>.
 *
 * Its plain tags would not do. It takes a job for over once it hears that the PEs have failed, and
 * forgets the job's options while their last output is still on its way. Only XML is an option of
 * prterun as a whole: that output then lacks the nspace, but still has the rank. */
#ifndef SH_LAUNCHER_PRTERUN_TAGS_H
#define SH_LAUNCHER_PRTERUN_TAGS_H

#include <stdbool.h>
#include <stddef.h>

/* The value of prterun's --output. */
#define PRTERUN_TAGGED_PIECES "tag-fullname:raw,xml"

/* Takes what prterun wrote to `fd`, STDOUT_FILENO or STDERR_FILENO, and hands it to lines_add.
 * Returns false if the reader has left. */
bool prterun_tags_sort(int fd, const char *bytes, size_t size);

/* At the end of that output. */
void prterun_tags_flush(int fd);

#endif
