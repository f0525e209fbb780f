/* Distributed locks. */
#include "runtime/api/export.h"
#include "runtime/lock.h"

SH_API(void, shmem_set_lock, (long *lock))
{
    sh_lock_set(SH_ROUTINE, lock);
}

SH_API(int, shmem_test_lock, (long *lock))
{
    return !sh_lock_try(SH_ROUTINE, lock);
}

SH_API(void, shmem_clear_lock, (long *lock))
{
    sh_lock_clear(SH_ROUTINE, lock);
}
