/* Copies the PEs' output to oshrun's own, a whole line at a time. A thread does it, so that a
 * reader who stalls holds up the output but not the supervision of the job. */
#ifndef SH_LAUNCHER_OUTPUT_H
#define SH_LAUNCHER_OUTPUT_H

#include "launcher/lines.h"

#include <signal.h>

/* `npes` is 0 if only prterun knows it. */
void output_prepare(const struct output_style *style, int npes);

/* Returns what a PE, or prterun for NO_PE, is to have as `origin.fd`. The caller closes it. Returns
 * -1 and sets errno on failure. */
int output_open(struct origin origin);

void output_start(void);

/* Once the PEs are gone: copies what is left. Returns false, having said why, if output was lost.
 * After one of the `watched` signals that end a job, SIGALRM ends this process if the reader takes
 * nothing for a few seconds. */
bool output_finish(const sigset_t *watched, bool was_signalled);

#endif
