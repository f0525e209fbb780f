/* SHMEM_THREAD_MULTIPLE: threads communicate at once, and a blocked one stalls no other. */
#include <pthread.h>

#include "suite.h"

enum { THREADS = 9, TEAMS = 3, ROUNDS = 10, WORDS = 40 };

typedef struct {
    long inbox[THREADS][WORDS], constant[WORDS];
    long flag[THREADS], baton[THREADS];
    long count;
    long lock, released;
    long contribution[TEAMS][ROUNDS], total[TEAMS][ROUNDS];
} variables;

static variables *shared;
static shmem_team_t teams[TEAMS];

typedef struct {
    pthread_t thread;
    void (*work)(int id);
    int id;
} worker;

static void *run_worker(void *argument)
{
    const worker *self = (const worker *)argument;
    self->work(self->id);
    return NULL;
}

static void in_threads(int count, void (*work)(int id))
{
    worker workers[THREADS];
    for (int id = 0; id < count; id++) {
        workers[id].work = work;
        workers[id].id = id;
        EXPECT_EQUAL(pthread_create(&workers[id].thread, NULL, run_worker, &workers[id]), 0);
    }
    for (int id = 0; id < count; id++)
        EXPECT_EQUAL(pthread_join(workers[id].thread, NULL), 0);
    shmem_barrier_all();
}

static void put_and_read_back(shmem_ctx_t ctx, int id)
{
    long sent[WORDS], got[WORDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < WORDS; i++)
            sent[i] = ((long)me * THREADS + id) * 1000 + round * WORDS + i;
        shmem_ctx_long_put_nbi(ctx, shared->inbox[id], sent, WORDS, right);
        shmem_ctx_long_atomic_inc(ctx, &shared->count, right);
        shmem_ctx_quiet(ctx);
        shmem_ctx_long_get(ctx, got, shared->inbox[id], WORDS, right);
        EXPECT(memcmp(got, sent, sizeof got) == 0);
    }
}

static void use_private_contexts_beside_the_default(int id)
{
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    if (id != 0)
        EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
    put_and_read_back(ctx, id);
    if (id != 0)
        shmem_ctx_destroy(ctx);
}

static void share_the_default_context(int id)
{
    put_and_read_back(SHMEM_CTX_DEFAULT, id);
    shmem_long_p(shared->inbox[id], me + id, right);
    shmem_fence();
    shmem_long_atomic_set(&shared->flag[id], 1, right);
    shmem_long_wait_until(&shared->flag[id], SHMEM_CMP_EQ, 1);
    EXPECT_EQUAL(shared->inbox[id][0], left + id);
}

/* The threads start in the opposite order to the one in which they can finish. */
static void wait_for_a_sibling(int id)
{
    if (id != THREADS - 1)
        shmem_long_wait_until(&shared->baton[id], SHMEM_CMP_EQ, 1);
    EXPECT_EQUAL(shmem_long_g(&shared->constant[id], right), right + id);
    if (id != 0)
        shmem_long_atomic_set(&shared->baton[id - 1], 1, me);
}

/* PE 0 holds the lock, and stays out of the barrier, until every third thread has reached it. */
static void work_beside_blocked_threads(int id)
{
    if (me == 0 && id != 2)
        shmem_long_wait_until(&shared->released, SHMEM_CMP_EQ, npes);
    if (id == 0) {
        shmem_barrier_all();
    } else if (id == 1) {
        if (me != 0)
            shmem_set_lock(&shared->lock);
        shmem_clear_lock(&shared->lock);
    } else {
        put_and_read_back(SHMEM_CTX_DEFAULT, id);
        shmem_long_atomic_inc(&shared->released, 0);
    }
}

static void reduce_on_own_team(int id)
{
    for (int round = 0; round < ROUNDS; round++) {
        long *mine = &shared->contribution[id][round], *total = &shared->total[id][round];
        *mine = me + id * round;
        EXPECT_EQUAL(shmem_long_sum_reduce(teams[id], total, mine, 1), 0);
        EXPECT_EQUAL(*total, (long)npes * (npes - 1) / 2 + (long)npes * id * round);
    }
}

static void test_everything(void *memory, void *unused)
{
    (void)unused;
    shared = (variables *)memory;
    for (int i = 0; i < WORDS; i++)
        shared->constant[i] = me + i;
    if (me == 0)
        shmem_set_lock(&shared->lock);
    in_threads(THREADS, use_private_contexts_beside_the_default);
    in_threads(THREADS, share_the_default_context);
    in_threads(THREADS, wait_for_a_sibling);
    in_threads(3, work_beside_blocked_threads);
    in_threads(TEAMS, reduce_on_own_team);
    EXPECT_EQUAL(shared->count, (2 * THREADS + 1) * ROUNDS);
}

int main(void)
{
    static variables global;
    int provided = -1;
    EXPECT_EQUAL(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    EXPECT_EQUAL(provided, SHMEM_THREAD_MULTIPLE);
    find_neighbours();
    for (int i = 0; i < TEAMS; i++)
        teams[i] = reversed_team(SHMEM_TEAM_WORLD);
    on_heap_and_globals(test_everything, &global, sizeof global);
    for (int i = 0; i < TEAMS; i++)
        shmem_team_destroy(teams[i]);
    shmem_finalize();
    return 0;
}
