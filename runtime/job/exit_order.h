/* How the order of a global exit reaches every PE: down a tree whose root is the caller. The news
 * that a branch has flushed its C streams climbs back up. */
#ifndef SH_RUNTIME_JOB_EXIT_ORDER_H
#define SH_RUNTIME_JOB_EXIT_ORDER_H

#include <stdbool.h>

struct sh_exit_order {
    int caller;
    int status; /* only its low byte travels */
};

/* Of PEs that call at once, true on exactly one, which then gives the order. */
bool sh_exit_order_claim(void);

/* False until one has arrived. */
bool sh_exit_order_receive(struct sh_exit_order *order);

void sh_exit_order_pass_on(struct sh_exit_order order);

/* After passing it on and flushing. Waits for the PEs below this one, calling `meanwhile` unless it
 * is NULL, and tells the PE above. */
void sh_exit_order_confirm(struct sh_exit_order order, void (*meanwhile)(void));

#endif
