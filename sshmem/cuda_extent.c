#include "sshmem/cuda_extent.h"

#include <string.h>

char *sh_cuda_create(size_t size, struct sh_cu_handle *key, struct sh_error *error)
{
    sh_cu_address base = 0;
    if (!SH_CUDA_TRY(error, cuMemAlloc, &base, size)) {
        sh_fail(error, "%s; ask for less, or put fewer PEs on each GPU", error->text);
        return NULL;
    }
    /* Or the program's cudaMemcpy could return, and a barrier pass, before the data has arrived. */
    if (!SH_CUDA_TRY(error, cuPointerSetAttribute, &(unsigned){1},
                     SH_CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, base))
        sh_debug("cudaMemcpy to device memory may return early: %s", error->text);
    /* No neighbour can attach a blank key, and each then has its transfers staged. */
    if (!SH_CUDA_TRY(error, cuIpcGetMemHandle, key, base)) {
        sh_debug("cannot share device memory: %s", error->text);
        *key = (struct sh_cu_handle){0};
    }
    return (char *)(uintptr_t)base;
}

char *sh_cuda_attach(const struct sh_cu_handle *key, struct sh_error *error)
{
    sh_cu_address base = 0;
    if (!memcmp(key, &(struct sh_cu_handle){0}, sizeof *key))
        sh_fail(error, "its owner cannot share it");
    else if (SH_CUDA_TRY(error, cuIpcOpenMemHandle, &base, *key,
                         SH_CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS))
        return (char *)(uintptr_t)base;
    return NULL;
}

/* Both fail where the context has ended first, and taken the memory with it. */

void sh_cuda_detach(char *base)
{
    (void)SH_CUDA(cuIpcCloseMemHandle, sh_cuda_address(base));
}

void sh_cuda_destroy(char *base)
{
    (void)SH_CUDA(cuMemFree, sh_cuda_address(base));
}
