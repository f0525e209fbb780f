/* The last PE makes the mistake that the argument names, while the others wait for it. */
#include "expect.h"

#include <string.h>

static long global[4];
static const long constant = 7;

static void make_mistake(const char *mistake, long *block, shmem_ctx_t lone_context)
{
    long local = 0;
    if (strcmp(mistake, "pe") == 0)
        shmem_long_p(global, 1, shmem_n_pes());
    else if (strcmp(mistake, "negative-pe") == 0)
        shmem_long_atomic_fetch_add(block, 1, -1);
    else if (strcmp(mistake, "team-pe") == 0)
        shmem_ctx_long_g(lone_context, global, 1);
    else if (strcmp(mistake, "stack") == 0)
        shmem_long_put(&local, global, 1, 0);
    else if (strcmp(mistake, "null") == 0)
        shmem_getmem(&local, NULL, 8, 0);
    else if (strcmp(mistake, "constant") == 0)
        shmem_long_p((long *)&constant, shmem_long_g(&constant, 0), 0);
    else if (strcmp(mistake, "overrun") == 0)
        shmem_long_put(block, global, (size_t)-1, 0);
    else if (strcmp(mistake, "stride") == 0)
        shmem_long_iput(global, global, 0, 1, 2, 0);
    else if (strcmp(mistake, "context") == 0)
        shmem_ctx_long_p(SHMEM_CTX_INVALID, global, 1, 0);
    else if (strcmp(mistake, "comparison") == 0)
        shmem_long_wait_until(global, 99, 0);
    else if (strcmp(mistake, "array-comparison") == 0)
        shmem_long_test_any(global, 2, (const int[]){1, 0}, 99, 0);
    else if (strcmp(mistake, "empty-signal") == 0)
        shmem_putmem_signal(NULL, NULL, 0, (uint64_t *)global, 1, SHMEM_SIGNAL_SET, -1);
    else if (strcmp(mistake, "empty-context") == 0)
        shmem_ctx_putmem(SHMEM_CTX_INVALID, NULL, NULL, 0, 0);
    else if (strcmp(mistake, "operator") == 0)
        shmem_long_put_signal(block, global, 1, (uint64_t *)global, 1, 99, 0);
    else if (strcmp(mistake, "unheld") == 0)
        shmem_clear_lock(global);
    else if (strcmp(mistake, "stack-wait") == 0)
        shmem_long_wait_until(&local, SHMEM_CMP_EQ, 1);
    else if (strcmp(mistake, "null-wait") == 0)
        shmem_long_wait_until(NULL, SHMEM_CMP_EQ, 1);
    else if (strcmp(mistake, "double-destroy") == 0) {
        shmem_ctx_destroy(lone_context);
        shmem_ctx_destroy(lone_context);
    } else if (strcmp(mistake, "relock") == 0) {
        shmem_set_lock(global);
        shmem_set_lock(global);
    }
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    const char *mistake = argv[1];
    if (strcmp(mistake, "early") == 0)
        shmem_long_p(global, 1, 0);
    shmem_init();
    int last = shmem_n_pes() - 1;
    long *block = shmem_malloc(64);
    shmem_team_t lone;
    shmem_ctx_t lone_context;
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, last, 1, 1, NULL, 0, &lone) == 0);
    if (shmem_my_pe() == last) {
        EXPECT(shmem_team_create_ctx(lone, 0, &lone_context) == 0);
        make_mistake(mistake, block, lone_context);
    }
    shmem_free(block);
    if (strcmp(mistake, "double-free") == 0)
        shmem_free(block);
    if (strcmp(mistake, "alignment") == 0)
        EXPECT(!shmem_align(24, 8) && !shmemalign(0, 8) && !shmem_align(SIZE_MAX / 2 + 1, 8) &&
               shmem_align(32, 8));
    shmem_finalize();
    if (strcmp(mistake, "late") == 0)
        shmem_barrier_all();
    return 0;
}
