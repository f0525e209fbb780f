/* Point-to-point synchronisation and ordering. */
#include "runtime/condition.h"
#include "runtime/fortran/entry.h"
#include "runtime/transfer.h"

static void wait_until(const char *routine, const void *variable, unsigned width, int cmp,
                       const void *value)
{
    struct sh_conditions condition = {.routine = routine,
                                      .block = true,
                                      .width = width,
                                      .is_signed = true,
                                      .cmp = cmp,
                                      .variables = variable,
                                      .count = 1,
                                      .values = value};
    sh_condition_one(&condition, NULL);
}

/* The value is copied, since in `call shmem_wait(flag, flag)` it is the variable itself. */
#define BODY_wait(T) wait_until(routine, ivar, sizeof(T), SHMEM_CMP_NE, &(T){*cmp_value})
#define BODY_wait_until(T) wait_until(routine, ivar, sizeof(T), *cmp, &(T){*cmp_value})
#define BODY_fence(T) (sh_require_init(routine), sh_fence(&sh_default_context))
#define BODY_quiet(T) (sh_require_init(routine), sh_quiet(&sh_default_context))

SH_FORTRAN_WAITS(SH_FORTRAN_ENTRY)
