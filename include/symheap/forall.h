/* shmemx_forall inline, so that a loop which never waits costs no call of its body, and for a C++
 * lambda. Part of shmemx.h. It steps aside as the routines of inline.h do. */
#ifndef SHMEM_SYMHEAP_FORALL_H
#define SHMEM_SYMHEAP_FORALL_H

/* Compiled programs depend on this layout. Both fields may change during a call of the body. */
struct shmem_symheap_indices {
    size_t __next, __end;
};

#ifdef __cplusplus
extern "C" {
#endif

/* Returns null if it has run the whole loop. Otherwise the caller runs some, and then ends it. */
SHMEM_SYMHEAP_API struct shmem_symheap_indices *
shmem_symheap_loop_begin(size_t __count, void (*__body)(size_t, void *), void *__arg);
SHMEM_SYMHEAP_API void shmem_symheap_loop_end(void);

#if defined(SHMEM_SYMHEAP_STAND_IN) && (!defined(__cplusplus) || __cplusplus >= 201103L)

#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wreserved-identifier"
#endif

SHMEM_SYMHEAP_GNU_INLINE __attribute__((__always_inline__)) void
shmem_symheap_run(struct shmem_symheap_indices *__indices, void (*__body)(size_t, void *),
                  void *__arg)
#ifdef __cplusplus
    noexcept
#endif
{
    while (__indices->__next < __indices->__end)
        __body(__indices->__next++, __arg);
    shmem_symheap_loop_end();
}

SHMEM_SYMHEAP_API void shmem_symheap_call_forall(size_t, void (*)(size_t, void *),
                                                 void *) __asm__("shmemx_forall");

/* clang-format off */
SHMEM_SYMHEAP_STAND_IN void shmemx_forall(size_t __count, void (*__body)(size_t, void *),
#if !defined(__clang__)
    void *__arg)
#elif !defined(__cplusplus)
    void *const __arg __attribute__((__pass_object_size__(0))))
#else
    void *const __arg __attribute__((__pass_object_size__(0))),
    shmem_symheap_view = shmem_symheap_view(), ...)
#endif
/* clang-format on */
{
    struct shmem_symheap_indices *__indices;
    if (!shmem_symheap_stores.__npes) {
        shmem_symheap_call_forall(__count, __body, __arg);
        return;
    }
    __indices = shmem_symheap_loop_begin(__count, __body, __arg);
    if (__indices && __body)
        shmem_symheap_run(__indices, __body, __arg);
}

#pragma GCC diagnostic pop
#endif

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {

template <typename _Body> struct shmem_symheap_body {
    _Body &__body;

    static void __call(size_t __index, void *__self)
    {
        static_cast<shmem_symheap_body *>(__self)->__body(__index);
    }
};

template <typename _Body> SHMEM_SYMHEAP_INLINE void shmemx_forall(size_t __count, _Body &&__body)
{
    shmem_symheap_body<_Body> __held = {__body};
    shmemx_forall(__count, __held.__call, &__held);
}
}
#endif

#endif
