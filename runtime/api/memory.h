/* The heap as both languages' entry points use it. */
#ifndef SH_RUNTIME_API_MEMORY_H
#define SH_RUNTIME_API_MEMORY_H

#include <stddef.h>

/* Does what shmem_realloc does, and so also allocates and frees. */
void *sh_resize(const char *routine, void *block, size_t size);

#endif
