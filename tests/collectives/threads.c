/* threads ROUNDS: threads split, use and destroy teams at once, and share one active set. */
#include "expect.h"

#include <pthread.h>

enum { THREADS = 3, LONG_COUNT = 1000, PSYNCS = 32 };

static struct lane {
    long number;
    shmem_team_t parent;
    long source[LONG_COUNT], dest[LONG_COUNT];
    long work[LONG_COUNT / 2 + 1];
    long psyncs[PSYNCS][SHMEM_REDUCE_SYNC_SIZE]; /* more in all than the library keeps */
} lanes[THREADS];

static int npes;
static long rounds;

/* Sums over the team, or over the active set of all PEs if given a pSync. */
static void sum(struct lane *lane, shmem_team_t team, long *psync, long round)
{
    int count = round % 3 ? 1 : LONG_COUNT;
    for (int i = 0; i < count; i++)
        lane->source[i] = (round * THREADS + lane->number) * LONG_COUNT + i;
    if (psync)
        shmem_long_sum_to_all(lane->dest, lane->source, count, 0, 0, npes, lane->work, psync);
    else
        EXPECT(!shmem_long_sum_reduce(team, lane->dest, lane->source, (size_t)count));
    for (int i = 0; i < count; i++)
        EXPECT_EQUAL(lane->dest[i], lane->source[i] * npes);
}

static void *run(void *argument)
{
    struct lane *lane = argument;
    for (long round = 0; round < rounds; round++) {
        shmem_team_t child;
        EXPECT(!shmem_team_split_strided(lane->parent, npes - 1, -1, npes, NULL, 0, &child));
        sum(lane, child, NULL, round);
        sum(lane, SHMEM_TEAM_INVALID, lane->psyncs[round % PSYNCS], round);
        shmem_team_destroy(child);
    }
    return NULL;
}

static void *sync_only(void *argument)
{
    EXPECT(!shmem_team_sync(((struct lane *)argument)->parent));
    return NULL;
}

/* PE 0 blocks in one team's sync, which the others enter only after a second team's. */
static void block_one_thread(void)
{
    pthread_t blocked;
    if (shmem_my_pe() == 0) {
        EXPECT(!pthread_create(&blocked, NULL, sync_only, &lanes[0]));
        run(&lanes[1]);
        EXPECT(!pthread_join(blocked, NULL));
    } else {
        run(&lanes[1]);
        sync_only(&lanes[0]);
    }
}

int main(int argc, char **argv)
{
    int provided;
    EXPECT_EQUAL(argc, 2);
    EXPECT(!shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided));
    EXPECT_EQUAL(provided, SHMEM_THREAD_MULTIPLE);
    npes = shmem_n_pes();
    rounds = strtol(argv[1], NULL, 10);
    for (int i = 0; i < THREADS; i++) {
        lanes[i].number = i;
        EXPECT(!shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &lanes[i].parent));
    }
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        EXPECT(!pthread_create(&threads[i], NULL, run, &lanes[(i + shmem_my_pe()) % THREADS]));
    for (int i = 0; i < THREADS; i++)
        EXPECT(!pthread_join(threads[i], NULL));
    block_one_thread();
    shmem_finalize();
    return 0;
}
