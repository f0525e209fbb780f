/* A program that is its own profiler sees its own calls, and none made inside the library. */
#include <pshmem.h>

#include "suite.h"

static int puts_seen, quiets_seen, barriers_seen;

void shmem_long_put(long *dest, const long *source, size_t nelems, int pe)
{
    puts_seen++;
    pshmem_long_put(dest, source, nelems, pe);
}

void shmem_quiet(void)
{
    quiets_seen++;
    pshmem_quiet();
}

void shmem_barrier_all(void)
{
    barriers_seen++;
    pshmem_barrier_all();
}

int main(void)
{
    static long lock;
    shmem_init();
    find_neighbours();
    long *words = (long *)shmem_malloc(2 * sizeof *words), mine = me;
    shmem_long_put(&words[0], &mine, 1, right);
    shmem_set_lock(&lock);
    shmem_long_p(&words[1], mine, right);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    EXPECT(words[0] == left && words[1] == left);
    shmem_free(words);
    shmem_finalize();
    EXPECT(puts_seen == 1 && quiets_seen == 0 && barriers_seen == 1);
    return 0;
}
