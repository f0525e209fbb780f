/* Strided transfers as both languages' entry points give them: in elements of `size` bytes. */
#ifndef SH_RUNTIME_API_RMA_H
#define SH_RUNTIME_API_RMA_H

#include "runtime/context.h"

void sh_put_blocks(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,
                   size_t nblocks, int pe, size_t size, struct sh_context *context,
                   const char *routine);
void sh_get_blocks(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,
                   size_t nblocks, int pe, size_t size, struct sh_context *context,
                   const char *routine);

#endif
