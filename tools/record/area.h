/* The tools' symmetric memory, of which each user takes a part and lays it out for itself. */
#ifndef SH_TOOLS_RECORD_AREA_H
#define SH_TOOLS_RECORD_AREA_H

#include "base/cpu.h"
#include "base/diag.h"

#include <stdint.h>

/* After each init that starts the library: all of it is free and zero. */
void sh_area_open(void);

/* Every PE must take the same parts in the same order. Each starts a cache line. Together they may
 * grow by 256 bytes a PE, which is what the runtime reserves. */
void *sh_area_take(size_t count, size_t size);

/* No part may be touched until this has said that they all fit. */
bool sh_area_suffices(struct sh_error *error);

/* Acquire, to see what the sender wrote before the word. */
SH_INLINE uint64_t sh_area_read(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

#endif
