/* Where accesses are made. A PE numbers its sites, and keeps them where a PE that reports can read.
 */
#ifndef SH_TOOLS_RACE_SITES_H
#define SH_TOOLS_RACE_SITES_H

#include "tools/record/call.h"

size_t sh_sites_bytes(void);
/* Takes a part of the area. */
void sh_sites_connect(void);

/* `routine` is NULL for a load or a store. */
uint16_t sh_site_number(const struct sh_routine *routine, const struct sh_stack *stack);

struct sh_site {
    char routine[56];
    struct sh_stack stack; /* as addresses of this process */
};

struct sh_site sh_site_of(int pe, uint16_t number);

#endif
