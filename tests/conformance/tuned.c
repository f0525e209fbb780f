/* Generic and inline routines in functions with options of their own. Also C++. */
#include "suite.h"

static long word;

#define TUNED(name, option)                                         \
    __attribute__((option, noinline)) static void name(void)        \
    {                                                               \
        shmem_p(&word, 1L, right);                                  \
        shmem_quiet();                                              \
        EXPECT_EQUAL(shmem_long_atomic_fetch_inc(&word, right), 1); \
        EXPECT_EQUAL(shmem_g(SHMEM_CTX_DEFAULT, &word, right), 2);  \
        shmem_sync(SHMEM_TEAM_WORLD);                               \
        shmem_wait_until(&word, SHMEM_CMP_EQ, 2L);                  \
        shmem_sync(SHMEM_TEAM_WORLD);                               \
    }

#ifdef __x86_64__
TUNED(for_a_processor, target("arch=core2"))
#else
TUNED(for_a_processor, cold)
#endif

#ifdef __clang__
TUNED(with_other_options, optnone)
#else
TUNED(with_other_options, optimize("O1", "fast-math"))
#endif

int main(void)
{
    shmem_init();
    find_neighbours();
    for_a_processor();
    with_other_options();
    shmem_finalize();
    return 0;
}
