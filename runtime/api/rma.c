/* Remote memory access. */
#include "runtime/api/rma.h"
#include "runtime/api/export.h"
#include "runtime/transfer.h"

/* Counts and strides in elements of `size` bytes, as strides in bytes. */
static struct sh_strides strides_of(const char *routine, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,
                                    size_t nblocks, size_t size)
{
    struct sh_strides strides = {.block = sh_bytes_of(bsize, size), .blocks = nblocks};
    if (nblocks <= 1 || !bsize) { /* no stride is ever taken */
        strides.dest = strides.source = (ptrdiff_t)strides.block;
        return strides;
    }
    if (dst < 0 || sst < 0 || (size_t)dst < bsize || (size_t)sst < bsize ||
        __builtin_mul_overflow(dst, size, &strides.dest) ||
        __builtin_mul_overflow(sst, size, &strides.source))
        sh_die(routine, "strides dst %td and sst %td are out of range; make each at least %zu", dst,
               sst, bsize);
    return strides;
}

__attribute__((noinline)) void sh_put_blocks(void *dest, const void *source, ptrdiff_t dst,
                                             ptrdiff_t sst, size_t bsize, size_t nblocks, int pe,
                                             size_t size, struct sh_context *context,
                                             const char *routine)
{
    sh_put_strided(routine, context, dest, source,
                   strides_of(routine, dst, sst, bsize, nblocks, size), pe);
}

__attribute__((noinline)) void sh_get_blocks(void *dest, const void *source, ptrdiff_t dst,
                                             ptrdiff_t sst, size_t bsize, size_t nblocks, int pe,
                                             size_t size, struct sh_context *context,
                                             const char *routine)
{
    sh_get_strided(routine, context, dest, source,
                   strides_of(routine, dst, sst, bsize, nblocks, size), pe);
}

/* clang-format off */
#define CONTIGUOUS(name, T, size, transfer, mode) \
    SH_API_ON_CONTEXT(void, name, (T *dest, const T *source, size_t nelems, int pe), \
        transfer(SH_ROUTINE, context, dest, source, sh_bytes_of(nelems, size), pe, mode))

#define PUT_AND_GET(put, get, T, size) \
    CONTIGUOUS(put, T, size, sh_put, SH_NET_BLOCKING) \
    CONTIGUOUS(get, T, size, sh_get, SH_NET_BLOCKING) \
    CONTIGUOUS(put##_nbi, T, size, sh_put, SH_NET_NONBLOCKING) \
    CONTIGUOUS(get##_nbi, T, size, sh_get, SH_NET_NONBLOCKING)

#define STRIDED(elements, blocks, T, size, transfer) \
    SH_API_ON_CONTEXT(void, elements, \
        (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
        transfer(dest, source, dst, sst, 1, nelems, pe, size, context, SH_ROUTINE)) \
    SH_API_ON_CONTEXT(void, blocks, \
        (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, \
         int pe), \
        transfer(dest, source, dst, sst, bsize, nblocks, pe, size, context, SH_ROUTINE))

#define TYPED(name, T, unused) \
    SH_API_ON_CONTEXT(void, name##_p, (T *dest, T value, int pe), \
        sh_put_scalar(SH_ROUTINE, context, dest, &value, sizeof(T), pe)) \
    SH_API_ON_CONTEXT(T, name##_g, (const T *source, int pe), \
        T value; sh_get_scalar(SH_ROUTINE, context, &value, source, sizeof(T), pe); return value) \
    PUT_AND_GET(name##_put, name##_get, T, sizeof(T)) \
    STRIDED(name##_iput, name##_ibput, T, sizeof(T), sh_put_blocks) \
    STRIDED(name##_iget, name##_ibget, T, sizeof(T), sh_get_blocks)

#define SIZED(bits, unused) \
    PUT_AND_GET(put##bits, get##bits, void, bits / 8) \
    STRIDED(iput##bits, ibput##bits, void, bits / 8, sh_put_blocks) \
    STRIDED(iget##bits, ibget##bits, void, bits / 8, sh_get_blocks)

SHMEM_SYMHEAP_RMA_TYPES(TYPED, 0)
SHMEM_SYMHEAP_RMA_SIZES(SIZED, 0)
PUT_AND_GET(putmem, getmem, void, 1)
/* clang-format on */
