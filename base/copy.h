/* Copies of users' data, for the cases in which the C library's are slow. */
#ifndef SH_BASE_COPY_H
#define SH_BASE_COPY_H

#include "base/cpu.h"

#include <string.h>

/* `dest` may overlap `source` only from above. */
void sh_copy_backwards(char *dest, const char *source, size_t bytes);

/* Faster than two copies, since the misses of both destinations overlap. No range may overlap. */
void sh_copy_twice(char *first, char *second, const char *source, size_t bytes);

/* As memmove. */
SH_INLINE void sh_copy(void *dest, const void *source, size_t bytes)
{
    if (SH_UNLIKELY(sh_cpu_slows_memmove(dest, source, bytes)) &&
        (uintptr_t)source - (uintptr_t)dest >= bytes)
        sh_copy_backwards(dest, source, bytes);
    else
        memmove(dest, source, bytes);
}

#endif
