/* Remote memory access. */
#include "runtime/api/rma.h"
#include "runtime/fortran/entry.h"
#include "runtime/transfer.h"

#define CONTIGUOUS(transfer, mode, T)                                                          \
    transfer(routine, &sh_default_context, dest, source, SH_FORTRAN_COUNT(nelems) * sizeof(T), \
             *pe, mode)
#define STRIDED(transfer, T)                                                        \
    transfer(dest, source, *dst, *sst, 1, SH_FORTRAN_COUNT(nelems), *pe, sizeof(T), \
             &sh_default_context, routine)

#define BODY_put(T) CONTIGUOUS(sh_put, SH_NET_BLOCKING, T)
#define BODY_get(T) CONTIGUOUS(sh_get, SH_NET_BLOCKING, T)
#define BODY_put_nbi(T) CONTIGUOUS(sh_put, SH_NET_NONBLOCKING, T)
#define BODY_get_nbi(T) CONTIGUOUS(sh_get, SH_NET_NONBLOCKING, T)
#define BODY_iput(T) STRIDED(sh_put_blocks, T)
#define BODY_iget(T) STRIDED(sh_get_blocks, T)

SH_FORTRAN_TRANSFERS(SH_FORTRAN_ENTRY)
