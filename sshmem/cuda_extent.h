/* The cuda back end: extents of device memory, after sh_cuda_open. It has a contract of its own,
 * because the driver chooses their addresses, and the CPU may not touch them. */
#ifndef SH_SSHMEM_CUDA_EXTENT_H
#define SH_SSHMEM_CUDA_EXTENT_H

#include "sshmem/cuda_driver.h"

/* The driver shares nothing smaller, so a smaller extent would expose the memory round it. */
#define SH_CUDA_GRAIN ((size_t)2 << 20)

/* `size` is a multiple of the grain. `key` is for a neighbour's sh_cuda_attach. NULL on failure. */
char *sh_cuda_create(size_t size, struct sh_cu_handle *key, struct sh_error *error);
char *sh_cuda_attach(const struct sh_cu_handle *key, struct sh_error *error);

/* No copy or kernel may still use the extent, and its neighbours detach before it is destroyed. */
void sh_cuda_detach(char *base);
void sh_cuda_destroy(char *base);

#endif
