/* A barrier in stream order, on events that the PEs of a node share. */
#ifndef SH_TRANSPORTS_DEVICE_EVENTS_H
#define SH_TRANSPORTS_DEVICE_EVENTS_H

#include "sshmem/cuda_api.h"

#include <stdbool.h>

/* Collective; holds a barrier of the hosts. What follows on `stream` runs after all that precedes
 * on the stream of each PE. Where some PEs cannot share events, the hosts wait for their streams.
 */
void sh_events_barrier(const char *routine, sh_cu_stream stream);

/* The end, in two local steps with a barrier between. The first returns whether the PEs have
 * exchanged events, which all answer alike. */
bool sh_events_detach(void);
void sh_events_destroy(void);

#endif
