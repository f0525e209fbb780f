/* Puts and gets. */
#include "tools/wrap/wrap.h"

/* clang-format off */
#define BLOCK .dest = dest, .source = source, .count = nelems, .pe = pe
#define SIGNALLING BLOCK, SH_DETAILS(.signal = sig_addr, .sig_op = sig_op)
#define STRIDED BLOCK, SH_DETAILS(.dest_stride = dst, .source_stride = sst, .block = 1)
#define BLOCKS .dest = dest, .source = source, .count = nblocks, .pe = pe, \
    SH_DETAILS(.dest_stride = dst, .source_stride = sst, .block = bsize)

/* The traits and the call's fields, by the routine's generic name. */
#define AS_p(size) SH_ON_WORD(PUT, dest, ), .dest = dest, .count = 1, .pe = pe
#define AS_g(size) SH_ON_WORD(GET, source, ), .source = source, .count = 1, .pe = pe
#define AS_put(size) SH_TRAITS(PUT, size), BLOCK
#define AS_put_nbi(size) SH_TRAITS(PUT_NBI, size), BLOCK
#define AS_get(size) SH_TRAITS(GET, size), BLOCK
#define AS_get_nbi(size) SH_TRAITS_AND(GET, size, .is_nonblocking = true), BLOCK
#define AS_put_signal(size) SH_TRAITS(PUT, size), SIGNALLING
#define AS_put_signal_nbi(size) SH_TRAITS(PUT_NBI, size), SIGNALLING
#define AS_iput(size) SH_TRAITS(PUT, size), STRIDED
#define AS_iget(size) SH_TRAITS(GET, size), STRIDED
#define AS_ibput(size) SH_TRAITS(PUT, size), BLOCKS
#define AS_ibget(size) SH_TRAITS(GET, size), BLOCKS

#define TYPED(result, stem, generic, signature, arguments) \
    SH_WRAP_BOTH(result, stem, signature, arguments, AS_##generic(sizeof *dest))
SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_RMA, TYPED)

/* The untyped routines have no generic names to go by. */
#define UNTYPED_BLOCK(stem, as) \
    SH_WRAP_BOTH(void, stem, (void *dest, const void *source, size_t nelems, int pe), \
                 (dest, source, nelems, pe), as)
#define UNTYPED_SIGNALLING(stem, as) \
    SH_WRAP_BOTH(void, stem, (void *dest, const void *source, size_t nelems, uint64_t *sig_addr, \
                              uint64_t signal, int sig_op, int pe), \
                 (dest, source, nelems, sig_addr, signal, sig_op, pe), as)
#define UNTYPED_STRIDED(stem, as) \
    SH_WRAP_BOTH(void, stem, (void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, \
                              size_t nelems, int pe), (dest, source, dst, sst, nelems, pe), as)
#define UNTYPED_BLOCKS(stem, as) \
    SH_WRAP_BOTH(void, stem, (void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, \
                              size_t bsize, size_t nblocks, int pe), \
                 (dest, source, dst, sst, bsize, nblocks, pe), as)

#define CONTIGUOUS(bits, size) \
    UNTYPED_BLOCK(put##bits, AS_put(size)) \
    UNTYPED_BLOCK(put##bits##_nbi, AS_put_nbi(size)) \
    UNTYPED_BLOCK(get##bits, AS_get(size)) \
    UNTYPED_BLOCK(get##bits##_nbi, AS_get_nbi(size)) \
    UNTYPED_SIGNALLING(put##bits##_signal, AS_put_signal(size)) \
    UNTYPED_SIGNALLING(put##bits##_signal_nbi, AS_put_signal_nbi(size))

#define SIZED(bits, unused) \
    CONTIGUOUS(bits, bits / 8) \
    UNTYPED_STRIDED(iput##bits, AS_iput(bits / 8)) \
    UNTYPED_STRIDED(iget##bits, AS_iget(bits / 8)) \
    UNTYPED_BLOCKS(ibput##bits, AS_ibput(bits / 8)) \
    UNTYPED_BLOCKS(ibget##bits, AS_ibget(bits / 8))

#define ON_STREAM(stem, as) \
    SH_WRAP(void, shmemx_##stem##_on_stream, \
            (void *dest, const void *source, size_t nelems, int pe, struct CUstream_st *stream), \
            (dest, source, nelems, pe, stream), as, .ctx = SHMEM_CTX_DEFAULT)

#define AS_put_on_stream SH_TRAITS_AND(PUT, 1, .is_on_stream = true), BLOCK

ON_STREAM(putmem, AS_put_on_stream)
ON_STREAM(getmem, AS_get(1))
CONTIGUOUS(mem, 1)
SHMEM_SYMHEAP_RMA_SIZES(SIZED, ~)
/* clang-format on */
