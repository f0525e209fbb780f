#include "runtime/coll/kernels.h"

#include <stdint.h>

#define LOOP(type, expression)                          \
    for (size_t i = 0; i < bytes / sizeof(type); i++) { \
        type a = ((const type *)left)[i];               \
        type b = ((const type *)right)[i];              \
        ((type *)out)[i] = (type)(expression);          \
    }

#define SCALAR(name, type, expression)                                             \
    static void name(void *out, const void *left, const void *right, size_t bytes) \
    {                                                                              \
        LOOP(type, expression)                                                     \
    }
#define VECTOR(name, type, expression) SH_VECTOR_CLONES SCALAR(name, type, expression)

#define EXTREMES(KERNEL, suffix, type)        \
    KERNEL(max_##suffix, type, a > b ? a : b) \
    KERNEL(min_##suffix, type, a < b ? a : b)

/* Signed sums and products use the unsigned loops: the bits are the same, and overflow is defined.
 * The 1U keeps narrow operands from being promoted to int. */
#define INTEGERS(bits)                              \
    VECTOR(sum_##bits, uint##bits##_t, a + b)       \
    VECTOR(prod_##bits, uint##bits##_t, 1U * a * b) \
    EXTREMES(VECTOR, int##bits, int##bits##_t)      \
    EXTREMES(VECTOR, uint##bits, uint##bits##_t)

#define REALS(KERNEL, suffix, type)        \
    KERNEL(sum_##suffix, type, a + b)      \
    KERNEL(prod_##suffix, type, (a) * (b)) \
    EXTREMES(KERNEL, suffix, type)

VECTOR(and_bytes, uint8_t, (a) & (b))
VECTOR(or_bytes, uint8_t, a | b)
VECTOR(xor_bytes, uint8_t, a ^ b)
INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)
REALS(VECTOR, float, float)
REALS(VECTOR, double, double)
REALS(SCALAR, long_double, long double)
/* Its loads would fault on the 8-byte alignment of a mailbox, or of a packed COMMON block. */
typedef sh_real16 loose_real16 __attribute__((aligned(4)));
REALS(SCALAR, real16, loose_real16)
/* One version only, so that unlike CPUs cannot differ by a fused multiply-add. */
SCALAR(prod_complex_float, float _Complex, (a) * (b))
SCALAR(prod_complex_double, double _Complex, (a) * (b))

#define ARITHMETIC(ordered, summed)                                                       \
    [SH_OP_max] = max_##ordered, [SH_OP_min] = min_##ordered, [SH_OP_sum] = sum_##summed, \
    [SH_OP_prod] = prod_##summed
#define BITWISE [SH_OP_and] = and_bytes, [SH_OP_or] = or_bytes, [SH_OP_xor] = xor_bytes

sh_kernel *const sh_kernels[SH_REPRESENTATION_COUNT][SH_OP_COUNT] = {
    [SH_INT8] = {BITWISE, ARITHMETIC(int8, 8)},
    [SH_INT16] = {BITWISE, ARITHMETIC(int16, 16)},
    [SH_INT32] = {BITWISE, ARITHMETIC(int32, 32)},
    [SH_INT64] = {BITWISE, ARITHMETIC(int64, 64)},
    [SH_UINT8] = {BITWISE, ARITHMETIC(uint8, 8)},
    [SH_UINT16] = {BITWISE, ARITHMETIC(uint16, 16)},
    [SH_UINT32] = {BITWISE, ARITHMETIC(uint32, 32)},
    [SH_UINT64] = {BITWISE, ARITHMETIC(uint64, 64)},
    [SH_FLOAT] = {ARITHMETIC(float, float)},
    [SH_DOUBLE] = {ARITHMETIC(double, double)},
    [SH_LONG_DOUBLE] = {ARITHMETIC(long_double, long_double)},
    [SH_REAL16] = {ARITHMETIC(real16, real16)},
    [SH_COMPLEX_FLOAT] = {[SH_OP_sum] = sum_float, [SH_OP_prod] = prod_complex_float},
    [SH_COMPLEX_DOUBLE] = {[SH_OP_sum] = sum_double, [SH_OP_prod] = prod_complex_double},
};
