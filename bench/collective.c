/* Kernels in which every PE takes part. Names that start with team_ use the team form of a
 * routine, and the others the active-set form. */
#include "kernels.h"

/* Back-to-back calls alternate between two sets of work arrays, as the specification requires. */
static long reduce_sync[2][SHMEM_REDUCE_SYNC_SIZE], barrier_sync[SHMEM_BARRIER_SYNC_SIZE];
static long broadcast_sync[SHMEM_BCAST_SYNC_SIZE], alltoall_sync[SHMEM_ALLTOALL_SYNC_SIZE];
static double *sum_work;

static size_t doubles(void)
{
    return buffers.bytes / sizeof(double);
}

static void clear(long *sync, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *sync; i++)
        sync[i] = SHMEM_SYNC_VALUE;
}

static void prepare(void)
{
    clear(reduce_sync[0], sizeof reduce_sync[0]);
    clear(reduce_sync[1], sizeof reduce_sync[1]);
    clear(barrier_sync, sizeof barrier_sync);
    clear(broadcast_sync, sizeof broadcast_sync);
    clear(alltoall_sync, sizeof alltoall_sync);
    for (size_t i = 0; i < doubles(); i++)
        ((double *)buffers.source)[i] = me + 1;
}

static size_t work_length(void)
{
    return doubles() / 2 + 1 + SHMEM_REDUCE_MIN_WRKDATA_SIZE;
}

static void prepare_sum(void)
{
    prepare();
    shmem_free(sum_work);
    sum_work = shmem_malloc(2 * work_length() * sizeof *sum_work);
    require(sum_work != NULL);
}

static double expected_sum(void)
{
    return processes * (processes + 1) / 2.0;
}

static double last_received(void)
{
    return ((double *)buffers.dest)[doubles() - 1];
}

static void barrier_all(long count)
{
    for (long i = 0; i < count; i++)
        shmem_barrier_all();
}

static void barrier(long count)
{
    for (long i = 0; i < count; i++)
        shmem_barrier(0, 0, processes, barrier_sync);
}

static void sum_word(long count)
{
    double *dest = buffers.dest;
    for (long i = 0; i < count; i++) {
        long turn = i & 1;
        shmem_double_sum_to_all(&dest[turn], buffers.source, 1, 0, 0, processes,
                                sum_work + (size_t)turn * work_length(), reduce_sync[turn]);
    }
    require(dest[(count - 1) & 1] == expected_sum());
}

static void sum(long count)
{
    for (long i = 0; i < count; i++) {
        shmem_double_sum_to_all(buffers.dest, buffers.source, (int)doubles(), 0, 0, processes,
                                sum_work, reduce_sync[0]);
        shmem_barrier_all();
    }
    require(last_received() == expected_sum());
}

static void broadcast(long count)
{
    for (long i = 0; i < count; i++) {
        shmem_broadcast64(buffers.dest, buffers.source, doubles(), 0, 0, 0, processes,
                          broadcast_sync);
        shmem_barrier_all();
    }
    require(me == 0 || last_received() == 1);
}

/* BYTES is what a PE sends in all, and a multiple of 8 times the number of PEs. */
static void alltoall(long count)
{
    size_t each = doubles() / (size_t)processes;
    for (long i = 0; i < count; i++) {
        shmem_alltoall64(buffers.dest, buffers.source, each, 0, 0, processes, alltoall_sync);
        shmem_barrier_all();
    }
    require(last_received() == processes);
}

#if HAVE_TEAMS
static void team_barrier(long count)
{
    for (long i = 0; i < count; i++) {
        shmem_quiet();
        shmem_team_sync(SHMEM_TEAM_WORLD);
    }
}

static void team_sum_word(long count)
{
    double *dest = buffers.dest;
    for (long i = 0; i < count; i++)
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &dest[i & 1], buffers.source, 1);
    require(dest[(count - 1) & 1] == expected_sum());
}

static void team_sum(long count)
{
    for (long i = 0; i < count; i++) {
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, buffers.dest, buffers.source, doubles());
        shmem_barrier_all();
    }
    require(last_received() == expected_sum());
}

static void team_broadcast(long count)
{
    for (long i = 0; i < count; i++) {
        shmem_double_broadcast(SHMEM_TEAM_WORLD, buffers.dest, buffers.source, doubles(), 0);
        shmem_barrier_all();
    }
    require(last_received() == 1);
}

static void team_alltoall(long count)
{
    size_t each = doubles() / (size_t)processes;
    for (long i = 0; i < count; i++) {
        shmem_double_alltoall(SHMEM_TEAM_WORLD, buffers.dest, buffers.source, each);
        shmem_barrier_all();
    }
    require(last_received() == processes);
}
#endif

/* The barrier keeps an unfair lock from looking fast to the PE that it favours. */
static void lock(long count)
{
    for (long i = 0; i < count; i++) {
        shmem_set_lock(buffers.dest);
        shmem_clear_lock(buffers.dest);
    }
    shmem_barrier_all();
}

static void malloc_free(long count)
{
    for (long i = 0; i < count; i++)
        shmem_free(shmem_malloc(buffers.bytes));
}

const struct kernel collective_kernels[] = {
    {"barrier_all", .repeat = barrier_all},
    {"barrier", .repeat = barrier, .prepare = prepare},
    {"sum_word", .repeat = sum_word, .prepare = prepare_sum},
    {"sum", .repeat = sum, .prepare = prepare_sum},
    {"broadcast", .repeat = broadcast, .prepare = prepare},
    {"alltoall", .repeat = alltoall, .prepare = prepare},
#if HAVE_TEAMS
    {"team_barrier", .repeat = team_barrier},
    {"team_sum_word", .repeat = team_sum_word, .prepare = prepare},
    {"team_sum", .repeat = team_sum, .prepare = prepare},
    {"team_broadcast", .repeat = team_broadcast, .prepare = prepare},
    {"team_alltoall", .repeat = team_alltoall, .prepare = prepare},
#endif
    {"lock", .repeat = lock},
    {"malloc_free", .repeat = malloc_free},
    {0},
};
