/* Finding libshmem's symbols, as the tools are not linked to it. */
#ifndef SH_TOOLS_WRAP_LOOKUP_H
#define SH_TOOLS_WRAP_LOOKUP_H

#include "tools/record/call.h"

#include <stdatomic.h>

/* Looks also in a libshmem that a plug-in or an interpreter loaded for itself. NULL if absent. */
void *sh_lookup_symbol(const char *name);

/* Sets routine->real, or dies. */
void sh_lookup_routine(struct sh_routine *routine);

SH_INLINE void sh_lookup_once(struct sh_routine *routine)
{
    if (SH_UNLIKELY(!atomic_load_explicit(&routine->real, memory_order_relaxed)))
        sh_lookup_routine(routine);
}

#endif
