/* The commonest scalar routines, inline: between neighbours, a call into the library costs several
 * times the operation. Part of shmem.h. Define SHMEM_SYMHEAP_NO_INLINE to call the library always.
 *
 * A routine's address is still the library's, and a profiler may still define the name. Whatever
 * the inline code cannot do goes to the routine of the same name. */
#ifndef SHMEM_SYMHEAP_INLINE_ROUTINES_H
#define SHMEM_SYMHEAP_INLINE_ROUTINES_H

struct shmem_symheap_view {
    size_t __size;
    char *__base;
};

/* Compiled programs depend on these layouts. A release that changes them must export the new map
 * under another name, and this one with no PEs. */
struct shmem_symheap_table {
    unsigned __npes;       /* 0 whenever the routines below must call the library */
    int __nothing_pending; /* no network, GPU or batch session needs a quiet */
    const char *__own[2];  /* the heap and the globals */
};

/* For the routines that a program cannot poll with. They may be inline when the others are not. */
struct shmem_symheap_store_table {
    unsigned __npes, __unused_bits;
    const unsigned *__sleepers; /* by PE; bit 1 asks that a store be announced */
};

#ifdef __cplusplus
extern "C" {
#endif

extern __attribute__((__visibility__("default"))) struct shmem_symheap_table shmem_symheap_map;
extern __attribute__((
    __visibility__("default"))) struct shmem_symheap_store_table shmem_symheap_stores;
SHMEM_SYMHEAP_API void shmem_symheap_announce(const void *__dest, size_t __bytes, int __pe);

/* By PE, and then as `__own`. It is final once the library is loaded, so programs may keep it in a
 * register. Only the first `__npes` rows may be read. */
#ifndef SHMEM_SYMHEAP_SET_ONCE
#define SHMEM_SYMHEAP_SET_ONCE const
#endif
extern __attribute__((__visibility__("default")))
const struct shmem_symheap_view (*SHMEM_SYMHEAP_SET_ONCE shmem_symheap_views)[4];

#if defined(__OPTIMIZE__) && !defined(SHMEM_SYMHEAP_NO_INLINE)

#pragma GCC diagnostic push
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#endif
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wreserved-identifier"
#endif

#define SHMEM_SYMHEAP_GNU_INLINE extern __inline __attribute__((__gnu_inline__, __artificial__))

/* The program's own accesses must not move across a routine, as they would not across a call. */
#define SHMEM_SYMHEAP_KEEP_ORDER __asm__ __volatile__("" : : : "memory")

/* This PE's mapping of a symmetric object on `pe`, if the library need not be asked. */
SHMEM_SYMHEAP_GNU_INLINE __attribute__((__always_inline__)) int
shmem_symheap_reaches(const void *__object, int __pe, const unsigned *__npes, void **__mapped)
{
    const struct shmem_symheap_view *__view;
    size_t __offset;
    SHMEM_SYMHEAP_KEEP_ORDER;
    if (__builtin_expect((unsigned)__pe >= *__npes, 0))
        return 0;
    __view = shmem_symheap_views[(unsigned)__pe];
    __offset = (uintptr_t)__object - (uintptr_t)shmem_symheap_map.__own[0];
    if (__offset < __atomic_load_n(&__view[0].__size, __ATOMIC_RELAXED)) {
        *__mapped = __view[0].__base + __offset;
        __asm__("" : "+r"(*__mapped)); /* or Clang joins the two cases by an index, which is slow */
        return 1;
    }
    __offset = (uintptr_t)__object - (uintptr_t)shmem_symheap_map.__own[1];
    if (__builtin_expect(__offset >= __atomic_load_n(&__view[1].__size, __ATOMIC_RELAXED), 0))
        return 0;
    *__mapped = __view[1].__base + __offset;
    return 1;
}

/* Wakes `pe` if it sleeps in a wait for what was just stored. */
SHMEM_SYMHEAP_GNU_INLINE __attribute__((__always_inline__)) void
shmem_symheap_stored(const void *__dest, size_t __bytes, int __pe)
{
    const unsigned *__sleeper;
    SHMEM_SYMHEAP_KEEP_ORDER;
    __sleeper = shmem_symheap_stores.__sleepers + (unsigned)__pe;
    if (__builtin_expect(__atomic_load_n(__sleeper, __ATOMIC_RELAXED) & 2, 0))
        shmem_symheap_announce(__dest, __bytes, __pe);
}

/* Clang would take a GNU inline definition for a recursive one, and in C++ would not let a profiler
 * define the name again. So it gets an overload, which the object's attribute makes the choice for
 * every call and for nothing else. In C++ its last parameters hide it from deduction. */
#if !defined(__clang__)
#define SHMEM_SYMHEAP_STAND_IN SHMEM_SYMHEAP_GNU_INLINE
#define SHMEM_SYMHEAP_PARAMETERS(pointer, object, ...) (pointer object, __VA_ARGS__)
#elif !defined(__cplusplus)
#define SHMEM_SYMHEAP_STAND_IN \
    SHMEM_SYMHEAP_GNU_INLINE __attribute__((__always_inline__, __overloadable__))
#define SHMEM_SYMHEAP_PARAMETERS(pointer, object, ...) \
    (pointer const object __attribute__((__pass_object_size__(0))), __VA_ARGS__)
#else
#define SHMEM_SYMHEAP_STAND_IN \
    extern "C++" inline __attribute__((__always_inline__, __artificial__))
#define SHMEM_SYMHEAP_PARAMETERS(pointer, object, ...)                           \
    (pointer const object __attribute__((__pass_object_size__(0))), __VA_ARGS__, \
     shmem_symheap_view = shmem_symheap_view(), ...)
#endif

/* clang-format off */
#define SHMEM_SYMHEAP_INLINE_START(result, name, pointer, object, ...) \
    SHMEM_SYMHEAP_API result shmem_symheap_call_##name(pointer, __VA_ARGS__) \
        __asm__("shmem_" #name); \
    SHMEM_SYMHEAP_STAND_IN result shmem_##name \
    SHMEM_SYMHEAP_PARAMETERS(pointer, object, __VA_ARGS__)

#define SHMEM_SYMHEAP_INLINE_RMA(name, T, unused) \
    SHMEM_SYMHEAP_INLINE_START(void, name##_p, T *, __dest, T __value, int __pe) \
    { \
        void *__mapped; \
        if (shmem_symheap_reaches(__dest, __pe, &shmem_symheap_stores.__npes, &__mapped)) { \
            *(volatile T *)__mapped = __value; \
            shmem_symheap_stored(__dest, sizeof(T), __pe); \
        } else { \
            shmem_symheap_call_##name##_p(__dest, __value, __pe); \
        } \
    } \
    SHMEM_SYMHEAP_INLINE_START(T, name##_g, const T *, __source, int __pe) \
    { \
        void *__mapped; \
        T __value; \
        if (!shmem_symheap_reaches(__source, __pe, &shmem_symheap_map.__npes, &__mapped)) \
            return shmem_symheap_call_##name##_g(__source, __pe); \
        __value = *(const volatile T *)__mapped; \
        SHMEM_SYMHEAP_KEEP_ORDER; \
        return __value; \
    }

#define SHMEM_SYMHEAP_INLINE_AMO(name, T, unused) \
    SHMEM_SYMHEAP_INLINE_START(T, name##_atomic_fetch_add, T *, __dest, T __value, int __pe) \
    { \
        void *__mapped; \
        T __fetched; \
        if (!shmem_symheap_reaches(__dest, __pe, &shmem_symheap_map.__npes, &__mapped)) \
            return shmem_symheap_call_##name##_atomic_fetch_add(__dest, __value, __pe); \
        __fetched = __atomic_fetch_add((T *)__mapped, __value, __ATOMIC_ACQ_REL); \
        shmem_symheap_stored(__dest, sizeof(T), __pe); \
        return __fetched; \
    } \
    SHMEM_SYMHEAP_INLINE_START(T, name##_atomic_fetch_inc, T *, __dest, int __pe) \
    { \
        void *__mapped; \
        T __fetched; \
        if (!shmem_symheap_reaches(__dest, __pe, &shmem_symheap_stores.__npes, &__mapped)) \
            return shmem_symheap_call_##name##_atomic_fetch_inc(__dest, __pe); \
        __fetched = __atomic_fetch_add((T *)__mapped, 1, __ATOMIC_ACQ_REL); \
        shmem_symheap_stored(__dest, sizeof(T), __pe); \
        return __fetched; \
    }

SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_INLINE_RMA, 0)
SHMEM_SYMHEAP_AMO_TYPES(SHMEM_SYMHEAP_INLINE_AMO, 0)

/* Other compilers make the fence a slower instruction than the library's. TSan rejects it. */
#if __GNUC__ >= 11 && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
SHMEM_SYMHEAP_API void shmem_symheap_call_quiet(void) __asm__("shmem_quiet");
SHMEM_SYMHEAP_GNU_INLINE void shmem_quiet(void)
{
    int __idle = __atomic_load_n(&shmem_symheap_map.__nothing_pending, __ATOMIC_ACQUIRE);
    if (__builtin_expect(__idle, 1))
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    else
        shmem_symheap_call_quiet();
}
#endif
#pragma GCC diagnostic pop
/* clang-format on */

#endif

#ifdef __cplusplus
}
#endif

#endif
