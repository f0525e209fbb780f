/* shmemx_forall for a C++ lambda. Part of shmemx.h. */
#ifndef SHMEM_SYMHEAP_FORALL_H
#define SHMEM_SYMHEAP_FORALL_H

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
