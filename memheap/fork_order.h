/* Makes the handlers that part a child's globals from its parent's the innermost of all fork
 * handlers. An allocator linked into the executable keeps its locks among the globals, and
 * registers its own handlers before any constructor runs. The copy must be made after they have
 * locked, and must be in place in the child before they unlock. */
#ifndef SH_MEMHEAP_FORK_ORDER_H
#define SH_MEMHEAP_FORK_ORDER_H

#include <stdbool.h>

struct sh_fork_handlers {
    void (*prepare)(void), (*parent)(void), (*child)(void);
};

/* Call once, while there is one thread. False if there is no room for them. */
bool sh_fork_order_install(const struct sh_fork_handlers *handlers);

/* False if the C library was loaded ahead of this one, as with dlopen, so that older handlers may
 * exist. */
bool sh_fork_order_is_innermost(void);

#endif
