/* The profiling interface: every routine again, with a p before its name. */
#ifndef SHMEM_SYMHEAP_PSHMEM_H
#define SHMEM_SYMHEAP_PSHMEM_H

/* Whoever includes this means to define the routines. */
#ifndef SHMEM_SYMHEAP_NO_INLINE
#define SHMEM_SYMHEAP_NO_INLINE
#endif

#include "shmemx.h"

#include "symheap/hide_macros.h"

#define SHMEM_SYMHEAP_NAME(name) p##name
#include "symheap/routines.h"
#undef SHMEM_SYMHEAP_NAME

#ifdef __cplusplus
extern "C" {
#endif

#include "symheap/profiled_flags.h"

SHMEM_SYMHEAP_API double pshmemx_wtime(void);
SHMEM_SYMHEAP_API int pshmemx_alltoallvmem(shmem_team_t team, void *dest, size_t dest_capacity,
                                           size_t *received_bytes, const void *source,
                                           const size_t *sent_bytes);
SHMEM_SYMHEAP_REQUEST_ROUTINES(SHMEM_SYMHEAP_PROFILED_EXTENSION)

SHMEM_SYMHEAP_API void pshmemx_heap_info(shmemx_heap_info_t *info);
SHMEM_SYMHEAP_API void pshmemx_forall(size_t count, void (*__body)(size_t, void *), void *__arg);
SHMEM_SYMHEAP_API void pshmemx_putmem_on_stream(void *dest, const void *source, size_t nelems,
                                                int pe, struct CUstream_st *__stream);
SHMEM_SYMHEAP_API void pshmemx_getmem_on_stream(void *dest, const void *source, size_t nelems,
                                                int pe, struct CUstream_st *__stream);
SHMEM_SYMHEAP_API void pshmemx_barrier_all_on_stream(struct CUstream_st *__stream);

#ifdef __cplusplus
}
#endif

#include "symheap/restore_macros.h"

#endif
