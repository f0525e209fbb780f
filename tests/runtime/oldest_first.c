/* Destroys contexts in the order of their creation. At this number, a search through all of them
 * for each one would outlast any time limit. */
#include "expect.h"

enum { CONTEXTS = 500000 };

int main(void)
{
    static shmem_ctx_t contexts[CONTEXTS];
    static long used;
    shmem_init();
    for (int i = 0; i < CONTEXTS; i++)
        EXPECT_EQUAL(shmem_ctx_create(0, &contexts[i]), 0);
    for (int i = 0; i < CONTEXTS; i++) {
        shmem_ctx_long_atomic_inc(contexts[i], &used, shmem_my_pe());
        shmem_ctx_destroy(contexts[i]);
    }
    EXPECT_EQUAL(used, CONTEXTS);
    shmem_finalize();
    return 0;
}
