/* The routines on one flag or lock. They have the prototypes of OpenSHMEM 1.6, and also take the
 * volatile objects of 1.3. Part of shmem.h. */
#ifndef SHMEM_SYMHEAP_FLAGS_H
#define SHMEM_SYMHEAP_FLAGS_H

#ifndef __cplusplus
#pragma GCC system_header /* or -pedantic warns of each use of a transparent union */
#endif

/* clang-format off */
/* Calls F(attributes, result, name without "shmem_", union, type, (the rest of the parameters)). */
#define SHMEM_SYMHEAP_FLAG_ROUTINES(F) \
    SHMEM_SYMHEAP_WAIT_TYPES(SHMEM_SYMHEAP_FLAG_WAITS, F) \
    SHMEM_SYMHEAP_OLD_INTEGER_TYPES(SHMEM_SYMHEAP_FLAG_OLD_WAIT, F) \
    F(, void, set_lock, shmem_symheap_long_flag, long, (lock)) \
    F(, int, test_lock, shmem_symheap_long_flag, long, (lock)) \
    F(, void, clear_lock, shmem_symheap_long_flag, long, (lock)) \
    F(, void, wait_until, shmem_symheap_long_flag, long, (ivar, int cmp, long cmp_value)) \
    F(SHMEM_SYMHEAP_DEPRECATED, void, wait, shmem_symheap_long_flag, long, (ivar, long cmp_value))
#define SHMEM_SYMHEAP_FLAG_WAITS(name, T, F) \
    F(, void, name##_wait_until, shmem_symheap_##name##_flag, T, (ivar, int cmp, T cmp_value)) \
    F(, int, name##_test, shmem_symheap_##name##_flag, T, (ivar, int cmp, T cmp_value))
#define SHMEM_SYMHEAP_FLAG_OLD_WAIT(name, T, F) \
    F(SHMEM_SYMHEAP_DEPRECATED, void, name##_wait, shmem_symheap_##name##_flag, T, \
      (ivar, T cmp_value))

#ifndef __cplusplus

/* A function that takes a transparent union is compatible with one that takes any of its members.
 * A pointer that is no member is an error, so the near misses that C lets pass are members too. */
#define SHMEM_SYMHEAP_ALIKE(member, U, T) \
    const volatile __typeof__(__builtin_choose_expr(sizeof(U) == sizeof(T), (U)0, (T)0)) *member;
#define SHMEM_SYMHEAP_FLAG_UNION(name, T, unused) \
    typedef union { \
        T *__plain; \
        SHMEM_SYMHEAP_ALIKE(__signed_short, short, T) \
        SHMEM_SYMHEAP_ALIKE(__unsigned_short, unsigned short, T) \
        SHMEM_SYMHEAP_ALIKE(__signed_int, int, T) \
        SHMEM_SYMHEAP_ALIKE(__unsigned_int, unsigned int, T) \
        SHMEM_SYMHEAP_ALIKE(__signed_long, long, T) \
        SHMEM_SYMHEAP_ALIKE(__unsigned_long, unsigned long, T) \
        SHMEM_SYMHEAP_ALIKE(__signed_long_long, long long, T) \
        SHMEM_SYMHEAP_ALIKE(__unsigned_long_long, unsigned long long, T) \
        const volatile _Atomic T *__atomic; \
        T (*__array)[]; \
    } __attribute__((__transparent_union__)) shmem_symheap_##name##_flag;
#define SHMEM_SYMHEAP_DECLARE_FLAG(attributes, result, name, flag, T, rest) \
    attributes SHMEM_SYMHEAP_API result shmem_##name(flag SHMEM_SYMHEAP_UNWRAP rest);

SHMEM_SYMHEAP_WAIT_TYPES(SHMEM_SYMHEAP_FLAG_UNION, 0)
SHMEM_SYMHEAP_FLAG_ROUTINES(SHMEM_SYMHEAP_DECLARE_FLAG)

#else

/* An overloaded name has no one address. So the routine stays alone, and calls go to an overloaded
 * name for the same symbol. */
#define SHMEM_SYMHEAP_DECLARE_FLAG(attributes, result, name, flag, T, rest) \
    extern "C" { \
    attributes SHMEM_SYMHEAP_API result shmem_##name(T *SHMEM_SYMHEAP_UNWRAP rest); \
    attributes SHMEM_SYMHEAP_API result shmem_symheap_##name(T *SHMEM_SYMHEAP_UNWRAP rest) \
        __asm__("shmem_" #name); \
    } \
    extern "C++" attributes SHMEM_SYMHEAP_API result \
        shmem_symheap_##name(volatile T *SHMEM_SYMHEAP_UNWRAP rest) __asm__("shmem_" #name);

SHMEM_SYMHEAP_FLAG_ROUTINES(SHMEM_SYMHEAP_DECLARE_FLAG)

#define SHMEM_SYMHEAP_ON_FLAG(name) shmem_symheap_##name
#define shmem_set_lock(...) SHMEM_SYMHEAP_ON_FLAG(set_lock)(__VA_ARGS__)
#define shmem_test_lock(...) SHMEM_SYMHEAP_ON_FLAG(test_lock)(__VA_ARGS__)
#define shmem_clear_lock(...) SHMEM_SYMHEAP_ON_FLAG(clear_lock)(__VA_ARGS__)
#define shmem_wait(...) SHMEM_SYMHEAP_ON_FLAG(wait)(__VA_ARGS__)
#define shmem_int_wait(...) SHMEM_SYMHEAP_ON_FLAG(int_wait)(__VA_ARGS__)
#define shmem_long_wait(...) SHMEM_SYMHEAP_ON_FLAG(long_wait)(__VA_ARGS__)
#define shmem_longlong_wait(...) SHMEM_SYMHEAP_ON_FLAG(longlong_wait)(__VA_ARGS__)
#define shmem_short_wait(...) SHMEM_SYMHEAP_ON_FLAG(short_wait)(__VA_ARGS__)
#define shmem_int_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(int_wait_until)(__VA_ARGS__)
#define shmem_long_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(long_wait_until)(__VA_ARGS__)
#define shmem_longlong_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(longlong_wait_until)(__VA_ARGS__)
#define shmem_uint_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(uint_wait_until)(__VA_ARGS__)
#define shmem_ulong_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(ulong_wait_until)(__VA_ARGS__)
#define shmem_ulonglong_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(ulonglong_wait_until)(__VA_ARGS__)
#define shmem_int32_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(int32_wait_until)(__VA_ARGS__)
#define shmem_int64_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(int64_wait_until)(__VA_ARGS__)
#define shmem_uint32_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(uint32_wait_until)(__VA_ARGS__)
#define shmem_uint64_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(uint64_wait_until)(__VA_ARGS__)
#define shmem_size_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(size_wait_until)(__VA_ARGS__)
#define shmem_ptrdiff_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(ptrdiff_wait_until)(__VA_ARGS__)
#define shmem_short_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(short_wait_until)(__VA_ARGS__)
#define shmem_ushort_wait_until(...) SHMEM_SYMHEAP_ON_FLAG(ushort_wait_until)(__VA_ARGS__)
#define shmem_int_test(...) SHMEM_SYMHEAP_ON_FLAG(int_test)(__VA_ARGS__)
#define shmem_long_test(...) SHMEM_SYMHEAP_ON_FLAG(long_test)(__VA_ARGS__)
#define shmem_longlong_test(...) SHMEM_SYMHEAP_ON_FLAG(longlong_test)(__VA_ARGS__)
#define shmem_uint_test(...) SHMEM_SYMHEAP_ON_FLAG(uint_test)(__VA_ARGS__)
#define shmem_ulong_test(...) SHMEM_SYMHEAP_ON_FLAG(ulong_test)(__VA_ARGS__)
#define shmem_ulonglong_test(...) SHMEM_SYMHEAP_ON_FLAG(ulonglong_test)(__VA_ARGS__)
#define shmem_int32_test(...) SHMEM_SYMHEAP_ON_FLAG(int32_test)(__VA_ARGS__)
#define shmem_int64_test(...) SHMEM_SYMHEAP_ON_FLAG(int64_test)(__VA_ARGS__)
#define shmem_uint32_test(...) SHMEM_SYMHEAP_ON_FLAG(uint32_test)(__VA_ARGS__)
#define shmem_uint64_test(...) SHMEM_SYMHEAP_ON_FLAG(uint64_test)(__VA_ARGS__)
#define shmem_size_test(...) SHMEM_SYMHEAP_ON_FLAG(size_test)(__VA_ARGS__)
#define shmem_ptrdiff_test(...) SHMEM_SYMHEAP_ON_FLAG(ptrdiff_test)(__VA_ARGS__)
#define shmem_short_test(...) SHMEM_SYMHEAP_ON_FLAG(short_test)(__VA_ARGS__)
#define shmem_ushort_test(...) SHMEM_SYMHEAP_ON_FLAG(ushort_test)(__VA_ARGS__)

#endif
/* clang-format on */

#endif
