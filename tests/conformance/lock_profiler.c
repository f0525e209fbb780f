/* Replaces a routine that takes a volatile object, with the prototype of 1.6. Also C++. */
#include <shmem.h>
#include <stdio.h>

#ifdef WITHOUT_PSHMEM_H
#ifdef __cplusplus
extern "C"
#endif
    void
    pshmem_set_lock(long *lock);
#else
#include <pshmem.h>
#endif

void shmem_set_lock(long *lock)
{
    puts("profiled");
    pshmem_set_lock(lock);
}
