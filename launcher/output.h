/* Copies the PEs' output to oshrun's own, a whole line at a time. A thread does it, so that a
 * reader who stalls holds up the output but not the supervision of the job. */
#ifndef SH_LAUNCHER_OUTPUT_H
#define SH_LAUNCHER_OUTPUT_H

#include <stdbool.h>

void output_prepare(int npes);

/* Returns what a PE is to have as `target`, which is STDOUT_FILENO or STDERR_FILENO. The caller
 * closes it. Returns -1 and sets errno on failure. */
int output_open(int target);

void output_start(void);

/* From now on, SIGALRM ends this process if the reader takes nothing for a few seconds. Returns
 * false if that was so already. A signal handler may call it. */
bool output_limit_stalls(void);

/* Once the PEs are gone: copies what is left. Returns false, having said why, if output was lost.
 */
bool output_finish(void);

/* Whether a reader has closed its end, as head does. PEs that write on then die of SIGPIPE. */
bool output_reader_left(void);

/* After output_finish: lets a message on stderr start on a line of its own. */
void output_end_line(void);

#endif
