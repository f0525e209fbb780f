/* In C and C++, the name of an inline routine still stands for the library's function. */
#include <pshmem.h>

#include "expect.h"

typedef void put_routine(long *, long, int);
void shmem_long_p(long *dest, long value, int pe); /* NOLINT(readability-redundant-declaration) */

#pragma weak shmem_long_atomic_fetch_inc

#ifdef __cplusplus
template <typename Routine> static void put_with(Routine put, long *dest, long value)
#else
static void put_with(put_routine *put, long *dest, long value)
#endif
{
    put(dest, value, 0);
}

#ifdef __cplusplus
template <typename Result, typename... Parameters>
static Result get_with(Result (*get)(Parameters...), const long *source)
#else
static long get_with(long (*get)(const long *, int), const long *source)
#endif
{
    return get(source, 0);
}

int main(void)
{
    static long word;
    __typeof__(shmem_long_g) *volatile get = &shmem_long_g;
    put_routine *volatile put = shmem_long_p;
    shmem_init();
    put_with(shmem_long_p, &word, 1);
    EXPECT_EQUAL(get(&word, 0), 1);
    (shmem_long_p)(&word, 2, 0);
    EXPECT_EQUAL(shmem_long_atomic_fetch_inc(&word, 0), 2);
    EXPECT_EQUAL(get_with(shmem_long_g, &word), 3);
    EXPECT(put == pshmem_long_p && get == pshmem_long_g);
    shmem_finalize();
    return 0;
}
