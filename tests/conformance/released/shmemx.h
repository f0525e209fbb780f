/* Symheap's extensions to OpenSHMEM. */
#ifndef SHMEM_SYMHEAP_SHMEMX_H
#define SHMEM_SYMHEAP_SHMEMX_H

#include "shmem.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The calling PE's symmetric heap. Sizes are in bytes. */
typedef struct {
    void *base;
    size_t size;  /* now */
    size_t used;  /* in live blocks */
    size_t limit; /* what it may grow to */
    size_t page_size;
    const char *backend; /* a value of SYMHEAP_BACKEND */
} shmemx_heap_info_t;

/* Not collective. */
SHMEM_SYMHEAP_API void shmemx_heap_info(shmemx_heap_info_t *info);

#ifdef __cplusplus
}
#endif

#endif
