/* How the race detector sees threads synchronise: libshmem-races.so stands in for the functions of
 * the threading libraries. The other tools' library leaves them alone. */
#ifndef SH_TOOLS_THREADING_INTERPOSE_H
#define SH_TOOLS_THREADING_INTERPOSE_H

#include "tools/race/threads.h"

#include <stdatomic.h>

#define SH_EXPORTED __attribute__((visibility("default")))

/* Dies if no library has it. */
sh_function sh_find_next(const char *name);

/* The function that the one around this stands in for. */
#define SH_NEXT(function)                                                                \
    __extension__({                                                                      \
        static _Atomic sh_function next;                                                 \
        if (SH_UNLIKELY(!atomic_load_explicit(&next, memory_order_relaxed)))             \
            atomic_store_explicit(&next, sh_find_next(#function), memory_order_relaxed); \
        (__typeof__(&function))atomic_load_explicit(&next, memory_order_relaxed);        \
    })

#define SH_INTERPOSE(result, function, parameters) \
    SH_EXPORTED result function parameters;        \
    result function parameters

#endif
