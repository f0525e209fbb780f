/* Symheap's extensions to OpenSHMEM. */
#ifndef SHMEM_SYMHEAP_SHMEMX_H
#define SHMEM_SYMHEAP_SHMEMX_H

#include "shmem.h"

#include "symheap/hide_macros.h"

#include "symheap/requests.h"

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

/* Seconds since some moment in the past, on a clock that is never set. */
SHMEM_SYMHEAP_API double shmemx_wtime(void);

/* Collective: sends each member a parcel, and receives one from each. Both buffers are packed in
 * team order, and only dest must be symmetric. If any member's capacity is too small, all return
 * nonzero and write nothing but received_bytes. */
SHMEM_SYMHEAP_API int shmemx_alltoallvmem(shmem_team_t team, void *dest, size_t dest_capacity,
                                          size_t *received_bytes, const void *source,
                                          const size_t *sent_bytes);

/* Not collective. */
SHMEM_SYMHEAP_API void shmemx_heap_info(shmemx_heap_info_t *info);

/* Calls the body for each index, and runs other iterations wherever one would wait. */
SHMEM_SYMHEAP_API void shmemx_forall(size_t count, void (*__body)(size_t, void *), void *__arg);

/* A hint of shmem_malloc_with_hints: memory on the GPU that is current. */
#define SHMEMX_MALLOC_DEVICE (1L << 16)

/* In the order of a stream, which is a cudaStream_t or a CUstream. */
struct CUstream_st;
SHMEM_SYMHEAP_API void shmemx_putmem_on_stream(void *dest, const void *source, size_t nelems,
                                               int pe, struct CUstream_st *__stream);
SHMEM_SYMHEAP_API void shmemx_getmem_on_stream(void *dest, const void *source, size_t nelems,
                                               int pe, struct CUstream_st *__stream);
SHMEM_SYMHEAP_API void shmemx_barrier_all_on_stream(struct CUstream_st *__stream);

#ifdef __cplusplus
}
#endif

#include "symheap/forall.h"

#include "symheap/restore_macros.h"

#endif
