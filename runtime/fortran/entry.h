/* What the Fortran entry points share. */
#ifndef SH_RUNTIME_FORTRAN_ENTRY_H
#define SH_RUNTIME_FORTRAN_ENTRY_H

#include "base/diag.h"
#include "runtime/fortran/routines.h"

/* Defines one row of a family. Its body is BODY_generic(T), which may use `routine`. */
#define SH_FORTRAN_ENTRY(result, name, parameters, arguments, generic, T) \
    SH_FORTRAN(result, name, parameters)                                  \
    {                                                                     \
        const char *const routine = #name;                                \
        BODY_##generic(T);                                                \
    }

SH_INLINE size_t sh_fortran_count(const char *routine, const char *name, sh_integer count)
{
    if (SH_UNLIKELY(count < 0))
        sh_die(routine, "%s is %d; it must not be negative", name, count);
    return (size_t)count;
}

#define SH_FORTRAN_COUNT(count) sh_fortran_count(routine, #count, *count)

#endif
