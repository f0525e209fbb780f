/* The arithmetic of reductions: one loop for each operation and representation. */
#ifndef SH_RUNTIME_COLL_KERNELS_H
#define SH_RUNTIME_COLL_KERNELS_H

#include "base/cpu.h"

#include <float.h>
#include <stddef.h>

/* Fortran's REAL*16 is long double, except where that is the 80-bit format. */
#if LDBL_MANT_DIG == 64
__extension__ typedef __float128 sh_real16;
#define SH_REAL16_ASSOCIATION \
    sh_real16:                \
    SH_REAL16,
#else
typedef long double sh_real16;
#define SH_REAL16_ASSOCIATION
#endif

/* out[i] = left[i] op right[i] over `bytes` bytes. `out` may be either operand. */
typedef void sh_kernel(void *out, const void *left, const void *right, size_t bytes);

/* Lower case, as the routines' names spell them. */
enum sh_operation {
    SH_OP_and,
    SH_OP_or,
    SH_OP_xor,
    SH_OP_max,
    SH_OP_min,
    SH_OP_sum,
    SH_OP_prod,
    SH_OP_COUNT
};

enum sh_representation {
    SH_INT8,
    SH_INT16,
    SH_INT32,
    SH_INT64,
    SH_UINT8,
    SH_UINT16,
    SH_UINT32,
    SH_UINT64,
    SH_FLOAT,
    SH_DOUBLE,
    SH_LONG_DOUBLE,
    SH_REAL16,
    SH_COMPLEX_FLOAT,
    SH_COMPLEX_DOUBLE,
    SH_REPRESENTATION_COUNT
};

/* clang-format off */
#define SH_REPRESENTATION_OF(type)                                                \
    _Generic((type)0,                                                             \
        float: SH_FLOAT,                                                          \
        double: SH_DOUBLE,                                                        \
        long double: SH_LONG_DOUBLE,                                              \
        SH_REAL16_ASSOCIATION                                                     \
        float _Complex: SH_COMPLEX_FLOAT,                                         \
        double _Complex: SH_COMPLEX_DOUBLE,                                       \
        default: ((double)(type)-1 < 0 ? SH_INT8 : SH_UINT8) + __builtin_ctz(sizeof(type)))
/* clang-format on */

/* NULL where the specification has no such reduction. */
extern SH_HIDDEN sh_kernel *const sh_kernels[SH_REPRESENTATION_COUNT][SH_OP_COUNT];

/* Names a kernel alike on every PE, as its address does not. */
struct sh_arithmetic {
    enum sh_representation representation;
    enum sh_operation operation;
};

#define SH_ARITHMETIC(operation, type) \
    ((struct sh_arithmetic){SH_REPRESENTATION_OF(type), SH_OP_##operation})
#define SH_KERNEL(operation, type) sh_kernels[SH_REPRESENTATION_OF(type)][SH_OP_##operation]

#endif
