/* Included ahead of an example, to show that its check can fail: PE 1 sends slightly wrong data. */
#include <shmemx.h>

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

static inline int faulty_exchange(shmem_team_t team, void *dest, size_t capacity, size_t *received,
                                  const void *source, const size_t *sent)
{
    int status = shmemx_alltoallvmem(team, dest, capacity, received, source, sent);
    *((char *)dest + received[0]) ^= 1; /* the start of PE 1's parcel */
    return status;
}

#define shmem_ulong_atomic_add faulty_add
#define shmem_double_put faulty_double_put
#define shmemx_alltoallvmem faulty_exchange
