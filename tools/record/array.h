/* Arrays that grow. */
#ifndef SH_TOOLS_RECORD_ARRAY_H
#define SH_TOOLS_RECORD_ARRAY_H

#include "base/diag.h"

#include <stdlib.h>
#include <string.h>

#define SH_LENGTH(array) (sizeof(array) / sizeof *(array))

/* Returns `items`, moved if need be, with room for `count` of them. */
static inline void *sh_array_reserve(void *items, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return items;
    void *larger = sh_alloc(2 * count, size);
    if (items)
        memcpy(larger, items, *capacity * size);
    free(items);
    *capacity = 2 * count;
    return larger;
}

#endif
