/* Each PE that leaves a collective at once spoils the source of every other, which may still be in
 * it. The results must not show that. */
#include "expect.h"

enum { LARGEST = 40000, MOST_PES = 12 };
enum kind { SUM, INSCAN, EXSCAN, BROADCAST, FCOLLECT, COLLECT, ALLTOALL, KINDS };

static long *source, *dest;
static int me, npes;

static int run(enum kind kind, size_t count, int root)
{
    switch (kind) {
    case SUM:
        return shmem_sum_reduce(SHMEM_TEAM_WORLD, dest, source, count);
    case INSCAN:
        return shmem_sum_inscan(SHMEM_TEAM_WORLD, dest, source, count);
    case EXSCAN:
        return shmem_sum_exscan(SHMEM_TEAM_WORLD, dest, source, count);
    case BROADCAST:
        return shmem_broadcast(SHMEM_TEAM_WORLD, dest, source, count, root);
    case FCOLLECT:
        return shmem_fcollect(SHMEM_TEAM_WORLD, dest, source, count);
    case COLLECT:
        return shmem_collect(SHMEM_TEAM_WORLD, dest, source, count);
    default:
        return shmem_alltoall(SHMEM_TEAM_WORLD, dest, source, count);
    }
}

/* Every source word is 1. */
static void try_once(enum kind kind, size_t count, int root)
{
    size_t sent = kind == ALLTOALL ? count * (size_t)npes : count;
    size_t received = kind >= FCOLLECT ? count * (size_t)npes : count;
    long expected = kind == SUM ? npes : kind == INSCAN ? me + 1 : kind == EXSCAN ? me : 1;
    for (size_t i = 0; i < sent; i++)
        source[i] = 1;
    shmem_barrier_all();
    EXPECT_EQUAL(run(kind, count, root), 0);
    for (int pe = 0; pe < npes; pe++)
        shmem_long_p(&source[sent - 1], 1000, pe);
    shmem_barrier_all();
    for (size_t i = 0; i < received; i++)
        EXPECT_EQUAL(dest[i], expected);
}

int main(void)
{
    static const struct {
        size_t count;
        int tries;
    } sizes[] = {{1, 30}, {62, 30}, {100, 30}, {2000, 10}, {LARGEST, 2}};
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    EXPECT(npes <= MOST_PES);
    source = shmem_malloc(sizeof(long[MOST_PES][LARGEST]));
    dest = shmem_malloc(sizeof(long[MOST_PES][LARGEST]));
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        for (enum kind kind = 0; kind < KINDS; kind++)
            for (int try = 0; try < sizes[i].tries; try++)
                try_once(kind, sizes[i].count, try % npes);
    shmem_finalize();
    return 0;
}
