/* Included ahead of an example, to show that its check can fail: PE 1 sends slightly wrong data. */
#include <shmem.h>

static inline void faulty_add(unsigned long *dest, unsigned long value, int pe)
{
    static long calls;
    if (shmem_my_pe() != 1 || ++calls != 100)
        shmem_ulong_atomic_add(dest, value, pe);
}

static inline void faulty_double_put(double *dest, const double *source, size_t count, int pe)
{
    shmem_double_put(dest, source, shmem_my_pe() == 1 ? count - 2 : count, pe);
}

static inline void faulty_long_put(long *dest, const long *source, size_t count, int pe)
{
    shmem_long_put(dest, source, count, pe);
    shmem_fence();
    if (shmem_my_pe() == 1)
        shmem_long_p(dest, source[0] ^ 1, pe);
}

#define shmem_ulong_atomic_add faulty_add
#define shmem_double_put faulty_double_put
#define shmem_long_put faulty_long_put
