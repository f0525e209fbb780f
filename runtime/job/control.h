/* The layout of the control segment: the runtime's own symmetric memory. */
#ifndef SH_RUNTIME_JOB_CONTROL_H
#define SH_RUNTIME_JOB_CONTROL_H

#include "memheap/space.h"

#include <pthread.h>
#include <stdalign.h>

#define SH_DEPARTURE_ROUNDS 31

struct sh_control {
    /* See departure.c. */
    uint64_t has_left; /* this PE has finalized or exited, and all that it sent has arrived */
    uint64_t departure_arrivals[SH_DEPARTURE_ROUNDS];

    /* See exit_order.c. */
    uint64_t exit_claimed; /* on PE 0 */
    uint64_t exit_order;
    uint64_t exit_flushed;

    uint64_t pulse;    /* see transports/engine/node.h */
    uint32_t doorbell; /* see monitor.c */

    pthread_mutex_t lifeline; /* see lifeline.c */

    alignas(SH_CACHE_LINE) char sleepers[]; /* the node uses those of its first PE */
};

SH_INLINE struct sh_control *sh_control(void)
{
    return (struct sh_control *)sh_space.own[SH_SEGMENT_CONTROL].base;
}

size_t sh_control_bytes(int npes);
/* Before the first wait, once the neighbours' control segments are mapped. */
void sh_control_share_sleepers(void);
void *sh_control_team_area(void);
void *sh_control_device_area(void);
/* SH_SPARE_PLACES words, for locks of one word. */
uint32_t *sh_control_spare_places(void);
/* Zeroed at each init. */
void *sh_control_tool_area(size_t *bytes);
/* Before the first init. */
void sh_control_enlarge_tool_area(size_t (*more_bytes)(int npes));

/* Has a neighbour's monitor thread look now. One on another node looks soon by itself. */
void sh_control_ring_doorbell(int pe);

#endif
