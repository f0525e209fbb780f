/* Programs that get stuck. */
#include "scenario.h"

#include <pthread.h>
#include <signal.h>

static long flag, lock;

/* Where a PE is busy for ever, outside the library. */
static void compute(void)
{
    while (faulty)
        pause();
}

static void lost_flag(void)
{
    if (me == 1 && !faulty)
        shmem_long_atomic_set(&flag, 1, 0);
    if (me == 0)
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1); /* @lost_flag_wait */
    shmem_barrier_all();                               /* @lost_flag */
}

static void kept_lock(void)
{
    if (me == 2)
        shmem_set_lock(&lock); /* @kept_lock_taken */
    shmem_barrier_all();       /* @kept_lock_barrier */
    if (me == 2)
        compute();
    else
        shmem_set_lock(&lock); /* @kept_lock */
    shmem_clear_lock(&lock);
}

/* Only the even PEs are in the team, so only one of them can be missing. */
static void absent_member(void)
{
    shmem_team_t even;
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, npes / 2, NULL, 0, &even) == 0);
    if (me != 0)
        compute();
    if (even != SHMEM_TEAM_INVALID)
        shmem_team_sync(even); /* @absent_member */
}

static void *wait_for_array(void *flags)
{
    shmem_int_wait_until_all(flags, 3, NULL, SHMEM_CMP_GE, 0); /* @stuck_thread */
    return NULL;
}

static void stuck_thread(void)
{
    int provided;
    shmem_query_thread(&provided);
    EXPECT(provided == SHMEM_THREAD_MULTIPLE);
    int *flags = shmem_calloc(3, sizeof *flags); /* @stuck_thread_block */
    flags[1] = faulty && me == 1 ? -7 : 5;
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, wait_for_array, flags) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
}

static void stopped_pe(void)
{
    shmem_barrier_all();
    if (faulty && me == 0)
        raise(SIGSTOP);
    shmem_barrier_all(); /* @stopped_pe */
}

/* Longer than the limit, but never in one call. */
static void slow_outside(void)
{
    for (int i = 0; i < 12; i++) {
        usleep(100000);
        shmem_barrier_all();
    }
}

/* PE 0 says that it is ready, and holds the others in a barrier until the file "go" exists. */
static void held_up(void)
{
    shmem_barrier_all(); /* @held_up_before */
    if (me == 0) {
        printf("ready %d %d\n", getpid(), getppid());
        fflush(stdout);
        while (access("go", F_OK) != 0)
            usleep(10000);
    }
    shmem_barrier_all(); /* @held_up */
}

/* Element 3 would fail too, but is masked. */
static void arrays(void)
{
    static long flags[16];
    long wanted[16];
    const int masked[16] = {[3] = 1};
    for (int i = 0; i < 16; i++) {
        wanted[i] = i;
        flags[i] = i == 3 || (i == 12 && faulty) ? -1 : i;
    }
    if (me == 0)
        shmem_long_wait_until_all(flags, 16, masked, SHMEM_CMP_GE, 0);
    else if (me == 1)
        shmem_long_wait_until_all_vector(flags, 16, masked, SHMEM_CMP_EQ, wanted);
    else
        shmem_long_wait_until_any(flags, 16, masked, SHMEM_CMP_GT, faulty ? 99 : 0);
}

static void other_psync(void)
{
    static long psync[2][SHMEM_BARRIER_SYNC_SIZE];
    shmem_barrier(0, 0, npes, psync[faulty && me == 1]); /* @two_psyncs */
}

static void no_finalize(void)
{
    if (me == 0)
        compute();
    exit(0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(lost_flag),
                                                SCENARIO(kept_lock),
                                                SCENARIO(absent_member),
                                                SCENARIO(stuck_thread),
                                                SCENARIO(stopped_pe),
                                                SCENARIO(slow_outside),
                                                SCENARIO(held_up),
                                                SCENARIO(arrays),
                                                SCENARIO(other_psync),
                                                SCENARIO(no_finalize),
                                                {0}};
    return run_scenario(argc, argv, scenarios);
}
