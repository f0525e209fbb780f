/* Notices a neighbour's death, under a launcher that would leave the other PEs waiting for ever.
 * Deaths on other nodes are for the network to notice. */
#ifndef SH_RUNTIME_JOB_LIFELINE_H
#define SH_RUNTIME_JOB_LIFELINE_H

/* Once there is a control segment, and a barrier before any PE calls the rest. */
void sh_lifeline_prepare(void);

/* For the monitor thread: as it starts, now and then, and as it stops. The check may die. */
void sh_lifeline_hold(void);
void sh_lifeline_check(void);
void sh_lifeline_release(void);

#endif
