/* Programs whose traffic is known. */
#include "scenario.h"

#include <pthread.h>
#include <shmemx.h>
#include <signal.h>

enum { THREADS = 4, UPDATES = 2000 };

static long data[1024], copy[1024], counter;
static uint64_t arrived;

static void known(void)
{
    int next = (me + 1) % npes, previous = (me + npes - 1) % npes;
    for (int i = 0; i <= me; i++)
        shmem_long_put(copy, data, 100, next); /* @known_put */
    shmem_barrier_all();
    shmem_long_ibget(copy, data, 4, 4, 2, 3, previous);
    shmem_long_atomic_inc(&counter, 0);
    shmem_putmem_signal(&copy[512], data, 5, &arrived, 1, SHMEM_SIGNAL_ADD, next);

    /* The team is the world backwards, so its PE 0 is the last. */
    shmem_team_t backwards;
    shmem_ctx_t ctx;
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -1, npes, NULL, 0, &backwards) ==
           0);
    EXPECT(shmem_team_create_ctx(backwards, 0, &ctx) == 0);
    shmem_ctx_long_g(ctx, data, 0);

    void *first = shmem_malloc(3000), *second = shmem_calloc(10, 200);
    shmem_free(first);
    shmem_free(shmem_realloc(second, 4000));
}

static void switched(void)
{
    shmem_long_g(data, 0);
    shmem_pcontrol(0);
    for (int i = 0; i < 10; i++)
        shmem_long_g(data, 0);
    shmem_barrier_all();
    shmem_pcontrol(1);
    shmem_long_g(data, 0);
}

static void *update(void *unused)
{
    for (int i = 0; i < UPDATES; i++)
        shmem_long_atomic_add(&counter, 1, i % npes);
    return unused;
}

static void threads(void)
{
    int provided;
    shmem_query_thread(&provided);
    for (int round = 0; round < 2; round++) {
        pthread_t workers[THREADS];
        for (int i = 0; i < THREADS; i++)
            EXPECT(pthread_create(&workers[i], NULL, update, NULL) == 0);
        for (int i = 0; i < THREADS; i++)
            EXPECT(pthread_join(workers[i], NULL) == 0);
    }
}

static void restarted(void)
{
    for (int round = 0; round < 3; round++) {
        shmem_finalize();
        shmem_init();
        shmem_init();
        long *block = shmem_calloc(1, sizeof *block);
        shmem_long_atomic_inc(block, 0);
        shmem_finalize();
        EXPECT_EQUAL(shmem_long_g(block, 0), npes);
    }
}

#define TIMES_7(call) call, call, call, call, call, call, call

/* So many call sites that a PE's profile travels in several parts. */
static void many_sites(void)
{
    TIMES_7(TIMES_7(TIMES_7(TIMES_7(shmem_fence()))));
}

static void late_pe(void)
{
    if (me == 1)
        usleep(500000);
    shmem_barrier_all(); /* @late_pe */
}

static void *synchronise(void *team)
{
    for (int i = 0; i < 100; i++)
        shmem_team_sync(*(shmem_team_t *)team);
    return NULL;
}

/* The PEs enter the teams' collectives in no fixed order. */
static void concurrent_teams(void)
{
    int provided;
    shmem_query_thread(&provided);
    shmem_team_t teams[THREADS];
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &teams[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&workers[i], NULL, synchronise, &teams[(i + me) % THREADS]) == 0);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_join(workers[i], NULL) == 0);
}

/* The whole of a heap of 4 MiB, and where it is. */
static void whole_heap(void)
{
    void *block = shmem_malloc(4 << 20);
    EXPECT(block);
    EXPECT(shmem_ptr(data, (me + 1) % npes));
    if (me == 0)
        printf("%p\n", block);
}

static void collectives(void)
{
    size_t sizes[] = {0, 8, 16};
    shmem_long_alltoall(SHMEM_TEAM_WORLD, copy, data, 100);
    shmem_barrier_all();
    shmem_long_broadcast(SHMEM_TEAM_WORLD, copy, data, 5, 1);
    shmem_barrier_all();
    shmemx_alltoallvmem(SHMEM_TEAM_WORLD, copy, sizeof copy, sizes, data, sizes);
}

/* The other PEs stay in the second barrier. */
static void cut_short(void)
{
    shmem_long_p(data, 1, (me + 1) % npes);
    shmem_barrier_all();
    if (me == 1 && faulty)
        shmem_global_exit(7);
    if (me == 1) {
        printf("ready %d\n", (int)getppid());
        for (;;)
            pause();
    }
    shmem_barrier_all();
}

static void many_calls(void)
{
    for (int i = 0; i < 1000000; i++)
        shmem_long_atomic_inc(&counter, me);
    shmem_sync_all(); /* or a slow PE 1 would not have to wait below */
    if (me == 0)
        usleep(300000);
    shmem_barrier_all();
}

static bool is_stopped(long pid)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%ld/stat", pid);
    FILE *file = fopen(path, "r");
    EXPECT(file && fscanf(file, "%*d %*s %c", &state) == 1);
    fclose(file);
    return state == 'T';
}

/* With a timeline, PE 3's profile takes several parts to send. */
static void behind_stopped_pes(void)
{
    static long pid;
    pid = getpid();
    for (int i = 0; i < 24000 && me == 3; i++)
        shmem_long_atomic_inc(&counter, me);
    shmem_barrier_all();
    for (int pe = 1; pe <= 2 && me == 0; pe++) {
        long victim = shmem_long_g(&pid, pe);
        kill((pid_t)victim, SIGSTOP);
        while (!is_stopped(victim))
            sched_yield();
    }
    if (me == 0 && !faulty)
        raise(SIGTERM);
    for (;;)
        sleep(1);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(known),
                                                SCENARIO(switched),
                                                SCENARIO(threads),
                                                SCENARIO(restarted),
                                                SCENARIO(many_sites),
                                                SCENARIO(late_pe),
                                                SCENARIO(concurrent_teams),
                                                SCENARIO(whole_heap),
                                                SCENARIO(collectives),
                                                SCENARIO(cut_short),
                                                SCENARIO(many_calls),
                                                SCENARIO(behind_stopped_pes),
                                                {0}};
    return run_scenario(argc, argv, scenarios);
}
