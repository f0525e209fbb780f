#include "runtime/api/replaced.h"

#include <pshmem.h>

bool sh_is_inline_routine_replaced(void)
{
    /* The linker fills these in. Volatile, or the compiler would take two names to differ. */
    typedef void (*routine)(void);
    static const volatile struct {
        routine used, own;
    } routines[] = {
#define ROW(name, T, suffix) {(routine)shmem_##name##suffix, (routine)pshmem_##name##suffix},
        {shmem_quiet, pshmem_quiet},
        {(routine)shmemx_forall, (routine)pshmemx_forall},
        /* clang-format off */
        SHMEM_SYMHEAP_RMA_TYPES(ROW, _p)
        SHMEM_SYMHEAP_RMA_TYPES(ROW, _g)
        SHMEM_SYMHEAP_AMO_TYPES(ROW, _atomic_fetch_add)
        SHMEM_SYMHEAP_AMO_TYPES(ROW, _atomic_fetch_inc)
        /* clang-format on */
    };
    for (size_t i = 0; i < sizeof routines / sizeof routines[0]; i++) {
        if (routines[i].used != routines[i].own)
            return true;
    }
    return false;
}
