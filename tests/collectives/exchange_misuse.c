/* exchange_misuse NAME: on 2 PEs, makes that mistake on PE 1. With no mistake, each PE sends 24
 * bytes twice. */
#include "expect.h"

#include <shmemx.h>
#include <stdbool.h>
#include <string.h>

static const char *mistake;

static bool is(const char *name)
{
    return shmem_my_pe() == 1 && strcmp(mistake, name) == 0;
}

static void exchange_nothing(size_t index, void *sizes)
{
    (void)index;
    shmemx_alltoallvmem(SHMEM_TEAM_WORLD, NULL, 0, sizes, NULL, sizes);
}

int main(int argc, char **argv)
{
    static long never;
    char local[64] = "";
    size_t sent[2] = {8, 16}, received[2];
    EXPECT_EQUAL(argc, 2);
    mistake = argv[1];
    shmem_init();
    char *block = shmem_malloc(sizeof local), *small = shmem_calloc(1, 8);
    char *dest = is("private-dest") ? local : is("null-dest") ? NULL : block;
    char *source = is("null-source") ? NULL : is("overlap") ? block + 8 : local;
    size_t capacity = is("endless-capacity") ? SIZE_MAX : sizeof local + is("long-capacity");
    size_t *sizes = is("null-received") ? NULL : is("sizes-in-dest") ? (size_t *)block : received;
    if (is("sizes-in-source"))
        source = (char *)received;
    if (is("negative-size"))
        sent[1] = (size_t)-8;
    if (is("huge-sum"))
        sent[0] = sent[1] = PTRDIFF_MAX;
    if (is("short-source"))
        source = small;
    if (is("short-sizes"))
        sizes = (size_t *)small;
    if (is("other-collective"))
        shmem_team_sync(SHMEM_TEAM_WORLD);
    if (is("in-forall"))
        shmemx_forall(1, exchange_nothing, (size_t[2]){0});
    if (is("absent"))
        shmem_long_wait_until(&never, SHMEM_CMP_NE, 0);
    for (int i = 0; i < 2; i++)
        EXPECT(!shmemx_alltoallvmem(is("invalid-team") ? SHMEM_TEAM_INVALID : SHMEM_TEAM_WORLD,
                                    dest, capacity, sizes, source, is("null-sent") ? NULL : sent));
    shmem_finalize();
    return 0;
}
