/* shmemx_forall for a C++ lambda. Part of shmemx.h. */
#ifndef SHMEM_SYMHEAP_FORALL_H
#define SHMEM_SYMHEAP_FORALL_H

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {

template <typename _Body> void shmem_symheap_call_body(size_t __index, void *__body)
{
    (*static_cast<_Body *>(__body))(__index);
}

template <typename _Body> SHMEM_SYMHEAP_INLINE void shmemx_forall(size_t __count, _Body __body)
{
    shmemx_forall(__count, shmem_symheap_call_body<_Body>, __builtin_addressof(__body));
}
}
#endif

#endif
