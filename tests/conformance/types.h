/* The specification's type tables, as X(TYPENAME, TYPE). They are kept apart from the library's own
 * tables, so that a type missing there is not missing here too. */
#ifndef CONFORMANCE_TYPES_H
#define CONFORMANCE_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define BITWISE_AMO_TYPES(X) \
    X(uint, unsigned int) X(ulong, unsigned long) X(ulonglong, unsigned long long) \
    X(int32, int32_t) X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t)
#define OLD_AMO_TYPES(X) X(int, int) X(long, long) X(longlong, long long)
#define STANDARD_AMO_TYPES(X) \
    OLD_AMO_TYPES(X) BITWISE_AMO_TYPES(X) X(size, size_t) X(ptrdiff, ptrdiff_t)
#define REAL_AMO_TYPES(X) X(float, float) X(double, double)
#define EXTENDED_AMO_TYPES(X) STANDARD_AMO_TYPES(X) REAL_AMO_TYPES(X)

#define SHORT_TYPES(X) X(short, short) X(ushort, unsigned short)
#define REAL_TYPES(X) REAL_AMO_TYPES(X) X(longdouble, long double)
#define RMA_TYPES(X) \
    STANDARD_AMO_TYPES(X) SHORT_TYPES(X) REAL_TYPES(X) \
    X(char, char) X(schar, signed char) X(uchar, unsigned char) \
    X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t)
#define RMA_BITS(X) X(8) X(16) X(32) X(64) X(128)

#define BITWISE_REDUCE_TYPES(X) \
    BITWISE_AMO_TYPES(X) X(size, size_t) X(uchar, unsigned char) X(ushort, unsigned short) \
    X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t)
#define COMPLEX_TYPES(X) X(complexf, complex_float) X(complexd, complex_double)

/* The integers of the deprecated _to_all reductions and _wait routines. */
#define OLD_INTEGER_TYPES(X) X(short, short) OLD_AMO_TYPES(X)
/* clang-format on */

/* C++ has C's complex types only as an extension. */
__extension__ typedef float _Complex complex_float;
__extension__ typedef double _Complex complex_double;

#endif
