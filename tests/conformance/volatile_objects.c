/* The volatile flags and locks of OpenSHMEM 1.3, beside the prototypes of 1.6. Also C++. */
#include "suite.h"

#define WAIT_ON(name, T)                                             \
    {                                                                \
        static volatile T flag;                                      \
        void (*wait_until)(T *, int, T) = shmem_##name##_wait_until; \
        EXPECT(!shmem_##name##_test(&flag, SHMEM_CMP_EQ, 3));        \
        shmem_barrier_all();                                         \
        shmem_##name##_p((T *)&flag, 3, right);                      \
        shmem_##name##_wait_until(&flag, SHMEM_CMP_EQ, 3);           \
        shmem_wait_until(&flag, SHMEM_CMP_GT, (T)2);                 \
        wait_until((T *)&flag, SHMEM_CMP_LT, 4);                     \
        EXPECT(shmem_test(&flag, SHMEM_CMP_EQ, (T)3));               \
    }

int main(void)
{
    static volatile long lock, old_flag;
    static int holders;
#ifdef __cplusplus
    auto clear_lock = &shmem_clear_lock;
#else
    void (*clear_lock)(long *) = &shmem_clear_lock;
#endif
    shmem_init();
    find_neighbours();
    STANDARD_AMO_TYPES(WAIT_ON)
    WAIT_ON(short, short)
    WAIT_ON(ushort, unsigned short)

    shmem_long_p((long *)&old_flag, 1, right);
    shmem_wait(&old_flag, 0);
    shmem_long_wait(&old_flag, 0);
    EXPECT_EQUAL(old_flag, 1);

    shmem_set_lock(&lock);
    shmem_int_p(&holders, shmem_int_g(&holders, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    EXPECT_EQUAL(shmem_int_g(&holders, 0), npes);
    if (me == 0) {
        EXPECT_EQUAL(shmem_test_lock(&lock), 0);
        clear_lock((long *)&lock);
    }
    shmem_finalize();
    return 0;
}
