/* Puts the PEs' output together into whole lines, labels them, and writes them. Only one thread
 * at a time may call these. */
#ifndef SH_LAUNCHER_LINES_H
#define SH_LAUNCHER_LINES_H

#include "launcher/output_style.h"

#include <stddef.h>

enum { NO_PE = -1 }; /* of prterun's own messages, which get no label */

/* Who wrote, and to STDOUT_FILENO or STDERR_FILENO. */
struct origin {
    int pe, fd;
};

/* `npes` is 0 if only prterun knows it. */
void lines_prepare(const struct output_style *style, int npes);

/* Returns false if the reader of that output has left. */
bool lines_add(struct origin origin, const char *bytes, size_t size);

/* Writes what is held of an unfinished line. */
void lines_flush(struct origin origin);
void lines_flush_all(void);

/* A prompt is an unfinished line that is bound for a terminal. */
bool lines_hold_prompt(void);
void lines_show_prompts(void);

/* Returns false, having said why, if any output was lost. */
bool lines_finish(void);

/* After lines_finish: whether a reader has closed its end, as head does. */
bool lines_reader_left(void);

/* After lines_finish: lets a message on stderr start on a line of its own. */
void lines_end_on_stderr(void);

#endif
