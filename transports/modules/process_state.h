/* Network libraries change signal handlers and variables as they load, open and close. The process
 * is the program's, so those steps run between sh_process_state_keep and one of the other two. */
#ifndef SH_TRANSPORTS_MODULES_PROCESS_STATE_H
#define SH_TRANSPORTS_MODULES_PROCESS_STATE_H

#include <stdbool.h>

struct sh_process_state;

/* Notes the signals' actions, the environment, and this thread's mask and alternate stack. Blocks
 * signals meanwhile, so that they wait for the program's handlers, and new threads take none. */
struct sh_process_state *sh_process_state_keep(void);

/* Undoes every change since then, another thread's too. Returns whether there was any. */
bool sh_process_state_restore(struct sh_process_state *kept);

/* Restores only the mask. */
void sh_process_state_release(struct sh_process_state *kept);

#endif
