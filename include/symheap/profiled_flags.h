/* The routines of flags.h for a profiler: their twins, and their own names as plain functions, so
 * that its definitions draw no warning and keep their __func__. Part of pshmem.h. */
#ifndef SHMEM_SYMHEAP_PROFILED_FLAGS_H
#define SHMEM_SYMHEAP_PROFILED_FLAGS_H

#pragma GCC system_header /* or -pedantic warns of these redeclarations */

/* clang-format off */
#define SHMEM_SYMHEAP_DECLARE_TWINS(attributes, result, name, flag, T, rest) \
    attributes SHMEM_SYMHEAP_API result (shmem_##name)(T *SHMEM_SYMHEAP_UNWRAP rest); \
    attributes SHMEM_SYMHEAP_API result pshmem_##name(T *SHMEM_SYMHEAP_UNWRAP rest);
SHMEM_SYMHEAP_FLAG_ROUTINES(SHMEM_SYMHEAP_DECLARE_TWINS)
/* clang-format on */

#undef SHMEM_SYMHEAP_ON_FLAG
#define SHMEM_SYMHEAP_ON_FLAG(name) shmem_##name

#endif
