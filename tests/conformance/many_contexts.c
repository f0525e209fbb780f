/* Contexts are created until there are plenty or one is refused. Either way all of them work. */
#include "suite.h"

enum { PLENTY = 300 };

int main(void)
{
    static shmem_ctx_t contexts[PLENTY];
    static int count;
    int created = 0;
    shmem_init();
    find_neighbours();
    while (created < PLENTY && shmem_ctx_create(0, &contexts[created]) == 0)
        created++;
    EXPECT(created > 0 && (created == PLENTY || contexts[created] == SHMEM_CTX_INVALID));
    for (int i = 0; i < created; i++)
        shmem_ctx_int_atomic_inc(contexts[i], &count, right);
    for (int i = 0; i < created; i++)
        shmem_ctx_destroy(contexts[i]);
    EXPECT_EQUAL(shmem_ctx_create(0, &contexts[0]), 0);
    EXPECT_EQUAL(shmem_ctx_int_atomic_fetch(contexts[0], &count, right), created);
    shmem_finalize();
    return 0;
}
