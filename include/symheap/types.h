/* The types of each family of routines. A table calls X(name, type, ...) for each.
 * A _DISTINCT_ table leaves out the typedefs of its other entries, as generics and overloads must.
 * Part of shmem.h; not for programs to use. */
#ifndef SHMEM_SYMHEAP_TYPES_H
#define SHMEM_SYMHEAP_TYPES_H

/* Spelt without complex.h, which would take the names I and complex from the program. */
__extension__ typedef float _Complex shmem_symheap_complexf;
__extension__ typedef double _Complex shmem_symheap_complexd;

/* clang-format off */
/* The atomics' deprecated names. */
#define SHMEM_SYMHEAP_OLD_AMO_TYPES(X, ...) \
    X(int, int, __VA_ARGS__) \
    X(long, long, __VA_ARGS__) \
    X(longlong, long long, __VA_ARGS__)

#define SHMEM_SYMHEAP_OLD_EXTENDED_AMO_TYPES(X, ...) \
    SHMEM_SYMHEAP_OLD_AMO_TYPES(X, __VA_ARGS__) \
    X(float, float, __VA_ARGS__) \
    X(double, double, __VA_ARGS__)

/* The deprecated wait, and the bitwise _to_all reductions. */
#define SHMEM_SYMHEAP_OLD_INTEGER_TYPES(X, ...) \
    SHMEM_SYMHEAP_OLD_AMO_TYPES(X, __VA_ARGS__) \
    X(short, short, __VA_ARGS__)

/* max_to_all and min_to_all. */
#define SHMEM_SYMHEAP_OLD_REAL_TYPES(X, ...) \
    SHMEM_SYMHEAP_OLD_INTEGER_TYPES(X, __VA_ARGS__) \
    X(float, float, __VA_ARGS__) \
    X(double, double, __VA_ARGS__) \
    X(longdouble, long double, __VA_ARGS__)

#define SHMEM_SYMHEAP_COMPLEX_TYPES(X, ...) \
    X(complexf, shmem_symheap_complexf, __VA_ARGS__) \
    X(complexd, shmem_symheap_complexd, __VA_ARGS__)

/* sum_to_all and prod_to_all. */
#define SHMEM_SYMHEAP_OLD_ARITHMETIC_TYPES(X, ...) \
    SHMEM_SYMHEAP_OLD_REAL_TYPES(X, __VA_ARGS__) \
    SHMEM_SYMHEAP_COMPLEX_TYPES(X, __VA_ARGS__)

/* Arithmetic atomics. */
#define SHMEM_SYMHEAP_AMO_DISTINCT_TYPES(X, ...) \
    SHMEM_SYMHEAP_OLD_AMO_TYPES(X, __VA_ARGS__) \
    X(uint, unsigned int, __VA_ARGS__) \
    X(ulong, unsigned long, __VA_ARGS__) \
    X(ulonglong, unsigned long long, __VA_ARGS__)

#define SHMEM_SYMHEAP_AMO_TYPES(X, ...) \
    SHMEM_SYMHEAP_AMO_DISTINCT_TYPES(X, __VA_ARGS__) \
    X(int32, int32_t, __VA_ARGS__) \
    X(int64, int64_t, __VA_ARGS__) \
    X(uint32, uint32_t, __VA_ARGS__) \
    X(uint64, uint64_t, __VA_ARGS__) \
    X(size, size_t, __VA_ARGS__) \
    X(ptrdiff, ptrdiff_t, __VA_ARGS__)

/* Atomic fetch, set and swap. */
#define SHMEM_SYMHEAP_EXTENDED_AMO_DISTINCT_TYPES(X, ...) \
    SHMEM_SYMHEAP_AMO_DISTINCT_TYPES(X, __VA_ARGS__) \
    X(float, float, __VA_ARGS__) \
    X(double, double, __VA_ARGS__)

#define SHMEM_SYMHEAP_EXTENDED_AMO_TYPES(X, ...) \
    SHMEM_SYMHEAP_AMO_TYPES(X, __VA_ARGS__) \
    X(float, float, __VA_ARGS__) \
    X(double, double, __VA_ARGS__)

#define SHMEM_SYMHEAP_BITWISE_COMMON_TYPES(X, ...) \
    X(uint, unsigned int, __VA_ARGS__) \
    X(ulong, unsigned long, __VA_ARGS__) \
    X(ulonglong, unsigned long long, __VA_ARGS__) \
    X(int32, int32_t, __VA_ARGS__) \
    X(int64, int64_t, __VA_ARGS__)

/* Bitwise atomics. int, long and long long are an extension. */
#define SHMEM_SYMHEAP_BITWISE_AMO_DISTINCT_TYPES(X, ...) \
    SHMEM_SYMHEAP_BITWISE_COMMON_TYPES(X, __VA_ARGS__) \
    X(longlong, long long, __VA_ARGS__)

#define SHMEM_SYMHEAP_BITWISE_AMO_TYPES(X, ...) \
    SHMEM_SYMHEAP_BITWISE_AMO_DISTINCT_TYPES(X, __VA_ARGS__) \
    X(int, int, __VA_ARGS__) \
    X(long, long, __VA_ARGS__) \
    X(uint32, uint32_t, __VA_ARGS__) \
    X(uint64, uint64_t, __VA_ARGS__)

/* The wait and test families. On arrays, the two short types are an extension. */
#define SHMEM_SYMHEAP_WAIT_DISTINCT_TYPES(X, ...) \
    SHMEM_SYMHEAP_AMO_DISTINCT_TYPES(X, __VA_ARGS__) \
    X(short, short, __VA_ARGS__) \
    X(ushort, unsigned short, __VA_ARGS__)

#define SHMEM_SYMHEAP_WAIT_TYPES(X, ...) \
    SHMEM_SYMHEAP_AMO_TYPES(X, __VA_ARGS__) \
    X(short, short, __VA_ARGS__) \
    X(ushort, unsigned short, __VA_ARGS__)

/* Transfers, the collectives that move data, and max and min reductions. */
#define SHMEM_SYMHEAP_RMA_DISTINCT_TYPES(X, ...) \
    SHMEM_SYMHEAP_WAIT_DISTINCT_TYPES(X, __VA_ARGS__) \
    X(float, float, __VA_ARGS__) \
    X(double, double, __VA_ARGS__) \
    X(longdouble, long double, __VA_ARGS__) \
    X(char, char, __VA_ARGS__) \
    X(schar, signed char, __VA_ARGS__) \
    X(uchar, unsigned char, __VA_ARGS__)

#define SHMEM_SYMHEAP_RMA_TYPES(X, ...) \
    SHMEM_SYMHEAP_RMA_DISTINCT_TYPES(X, __VA_ARGS__) \
    X(int8, int8_t, __VA_ARGS__) \
    X(int16, int16_t, __VA_ARGS__) \
    X(int32, int32_t, __VA_ARGS__) \
    X(int64, int64_t, __VA_ARGS__) \
    X(uint8, uint8_t, __VA_ARGS__) \
    X(uint16, uint16_t, __VA_ARGS__) \
    X(uint32, uint32_t, __VA_ARGS__) \
    X(uint64, uint64_t, __VA_ARGS__) \
    X(size, size_t, __VA_ARGS__) \
    X(ptrdiff, ptrdiff_t, __VA_ARGS__)

/* Sums, products and scans. */
#define SHMEM_SYMHEAP_ARITHMETIC_DISTINCT_TYPES(X, ...) \
    SHMEM_SYMHEAP_RMA_DISTINCT_TYPES(X, __VA_ARGS__) \
    SHMEM_SYMHEAP_COMPLEX_TYPES(X, __VA_ARGS__)

#define SHMEM_SYMHEAP_ARITHMETIC_TYPES(X, ...) \
    SHMEM_SYMHEAP_RMA_TYPES(X, __VA_ARGS__) \
    SHMEM_SYMHEAP_COMPLEX_TYPES(X, __VA_ARGS__)

#define SHMEM_SYMHEAP_BITWISE_REDUCE_DISTINCT_TYPES(X, ...) \
    SHMEM_SYMHEAP_BITWISE_COMMON_TYPES(X, __VA_ARGS__) \
    X(uchar, unsigned char, __VA_ARGS__) \
    X(ushort, unsigned short, __VA_ARGS__) \
    X(int8, int8_t, __VA_ARGS__) \
    X(int16, int16_t, __VA_ARGS__)

#define SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(X, ...) \
    SHMEM_SYMHEAP_BITWISE_REDUCE_DISTINCT_TYPES(X, __VA_ARGS__) \
    X(uint8, uint8_t, __VA_ARGS__) \
    X(uint16, uint16_t, __VA_ARGS__) \
    X(uint32, uint32_t, __VA_ARGS__) \
    X(uint64, uint64_t, __VA_ARGS__) \
    X(size, size_t, __VA_ARGS__)

/* Element sizes in bits: X(bits, ...). */
#define SHMEM_SYMHEAP_RMA_SIZES(X, ...) \
    X(8, __VA_ARGS__) X(16, __VA_ARGS__) X(32, __VA_ARGS__) X(64, __VA_ARGS__) X(128, __VA_ARGS__)

#define SHMEM_SYMHEAP_ACTIVE_SET_SIZES(X, ...) X(32, __VA_ARGS__) X(64, __VA_ARGS__)
/* clang-format on */

#endif
