/* A PE leaves the job when it finalizes or exits. Waiting for one that has left is an error. */
#ifndef SH_RUNTIME_JOB_DEPARTURE_H
#define SH_RUNTIME_JOB_DEPARTURE_H

#include <stdbool.h>

/* From now on, a long wait checks whether it can still end, and that a peer still answers. */
void sh_departure_start(void);

/* Call with all traffic complete. Returns when every PE has called it as often, or false as soon
 * as a global exit is under way. */
bool sh_depart(void);

#endif
