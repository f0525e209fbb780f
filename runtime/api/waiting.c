/* Point-to-point synchronisation. */
#include "runtime/api/export.h"
#include "runtime/condition.h"

/* clang-format off */
#define CONDITIONS(T, block, cmp, variables, count, status, values, value_each) \
    &(struct sh_conditions){SH_ROUTINE, block, sizeof(T), (T)-1 < 1, cmp, variables, count, \
                            status, values, value_each}
#define ONE(T, block, cmp) \
    sh_condition_one(CONDITIONS(T, block, cmp, ivar, 1, NULL, &cmp_value, false), NULL)

#define SCALAR(name, T, unused) \
    SH_API(void, shmem_##name##_wait_until, (T *ivar, int cmp, T cmp_value)) \
        { ONE(T, true, cmp); } \
    SH_API(int, shmem_##name##_test, (T *ivar, int cmp, T cmp_value)) \
        { return ONE(T, false, cmp); }

/* `last` declares the last parameter, and `values` points to what it gives. */
#define ARRAY_FORMS(name, form, T, last, values, each) \
    SH_API(void, shmem_##name##_wait_until_all##form, \
           (T *ivars, size_t nelems, const int *status, int cmp, last)) \
        { sh_conditions_all(CONDITIONS(T, true, cmp, ivars, nelems, status, values, each)); } \
    SH_API(int, shmem_##name##_test_all##form, \
           (T *ivars, size_t nelems, const int *status, int cmp, last)) \
        { return sh_conditions_all( \
              CONDITIONS(T, false, cmp, ivars, nelems, status, values, each)); } \
    ANY_AND_SOME(shmem_##name##_wait_until, form, T, true, last, values, each) \
    ANY_AND_SOME(shmem_##name##_test, form, T, false, last, values, each)

#define ANY_AND_SOME(stem, form, T, block, last, values, each) \
    SH_API(size_t, stem##_any##form, (T *ivars, size_t nelems, const int *status, int cmp, last)) \
        { return sh_conditions_any( \
              CONDITIONS(T, block, cmp, ivars, nelems, status, values, each)); } \
    SH_API(size_t, stem##_some##form, \
           (T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, last)) \
        { return sh_conditions_some( \
              CONDITIONS(T, block, cmp, ivars, nelems, status, values, each), indices); }

#define ARRAY(name, T, unused) \
    ARRAY_FORMS(name, , T, T cmp_value, &cmp_value, false) \
    ARRAY_FORMS(name, _vector, T, const T *cmp_values, cmp_values, true)

#define OLD(name, T, unused) \
    SH_API(void, shmem_##name##_wait, (T *ivar, T cmp_value)) { ONE(T, true, SHMEM_CMP_NE); }

SHMEM_SYMHEAP_WAIT_TYPES(SCALAR, 0)
SHMEM_SYMHEAP_WAIT_TYPES(ARRAY, 0)
SHMEM_SYMHEAP_OLD_INTEGER_TYPES(OLD, 0)
SH_API(void, shmem_wait, (long *ivar, long cmp_value)) { ONE(long, true, SHMEM_CMP_NE); }
SH_API(void, shmem_wait_until, (long *ivar, int cmp, long cmp_value)) { ONE(long, true, cmp); }
/* clang-format on */
