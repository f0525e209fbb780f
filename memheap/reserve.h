/* Address space without memory behind it. Reserving never overwrites a mapping. */
#ifndef SH_MEMHEAP_RESERVE_H
#define SH_MEMHEAP_RESERVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Anywhere, aligned for huge pages. NULL, with errno, on failure. */
char *sh_reserve(size_t size);

/* Exactly there. errno is EEXIST if the range is taken or not allowed. */
bool sh_reserve_at(uintptr_t base, size_t size);

void sh_unreserve(void *base, size_t size);

#endif
