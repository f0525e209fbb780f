/* Mistakes that one PE can see by itself. */
#include "scenario.h"

#include <pthread.h>
#include <shmemx.h>
#include <sys/mman.h>

static long table[16], other[16];
static uint64_t arrived;
static long lock;

static void put_overrun(void)
{
    long *block = shmem_malloc(8 * sizeof(long)); /* @put_overrun_block */
    if (me == 1)
        shmem_long_put(block, table, faulty ? 9 : 8, 0); /* @put_overrun */
    shmem_free(block);
}

static void get_overrun(void)
{
    long *block = shmem_calloc(8, sizeof(long));
    shmem_long_get(block + 4, table, faulty ? 5 : 4, 0); /* @get_overrun */
}

static void strided_overrun(void)
{
    long *block = shmem_calloc(10, sizeof(long));
    if (me == 1)
        shmem_long_ibput(block, table, 4, 3, faulty ? 3 : 2, 3, 0); /* @strided_overrun */
}

static void past_the_end(void)
{
    int *block = shmem_calloc(3, sizeof(int));
    for (int i = 0; i < (faulty ? 4 : 3); i++)
        shmem_int_atomic_inc(block + i, 0); /* @past_the_end */
}

static void shrunk_block(void)
{
    long *block = shmem_calloc(8, sizeof(long));
    EXPECT_EQUAL(shmem_long_g(block + 7, 0), 0);
    block = shmem_realloc(block, (faulty ? 4 : 9) * sizeof(long));
    shmem_long_get(other, block, 8, 0); /* @shrunk_block */
}

static void use_after_free(void)
{
    long *block = shmem_calloc(4, sizeof(long)); /* @use_after_free_block */
    for (int i = 0; i < 4; i++)
        EXPECT_EQUAL(shmem_long_g(block + i, 0), 0);
    shmem_free(block); /* @use_after_free_free */
    if (!faulty)
        block = shmem_calloc(1, sizeof(long));
    shmem_long_g(block, 0); /* @use_after_free */
}

static void double_free(void)
{
    void *block = shmem_malloc(1);
    shmem_free(block);                 /* @double_free_first */
    shmem_free(faulty ? block : NULL); /* @double_free */
}

static void not_symmetric(void)
{
    long on_stack = 0;
    shmem_long_p(faulty ? &on_stack : &table[me], 1, 0); /* @not_symmetric */
}

static void no_such_pe(void)
{
    for (int pe = 0; pe < npes + faulty; pe++)
        shmem_long_g(table, pe); /* @no_such_pe */
}

static void misaligned_atomic(void)
{
    char *block = shmem_calloc(16, 1);
    shmem_long_atomic_add((long *)(void *)block, 1, 0);
    long *word = (long *)(void *)(block + (faulty ? 4 : 8));
    shmem_long_atomic_add(word, 1, 0); /* @misaligned_atomic */
}

static void overlap_on_self(void)
{
    shmem_long_put(table + (faulty ? 3 : 4), table, 4, me); /* @overlap_on_self */
}

static void signal_in_payload(void)
{
    uint64_t *block = shmem_calloc(5, sizeof *block), *signal = block + (faulty ? 3 : 4);
    shmem_put64_signal(block, table, 4, signal, 1, SHMEM_SIGNAL_SET, me); /* @signal_in_payload */
}

static void destroyed_context(void)
{
    shmem_ctx_t ctx;
    EXPECT(shmem_ctx_create(0, &ctx) == 0);
    if (faulty)
        shmem_ctx_destroy(ctx);      /* @destroyed_context_destroy */
    shmem_ctx_long_g(ctx, table, 0); /* @destroyed_context */
}

static shmem_team_t copy_of_world(void)
{
    shmem_team_t team;
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team) == 0);
    return team;
}

static void destroyed_team(void)
{
    shmem_team_t team = copy_of_world();
    shmem_team_destroy(team); /* @destroyed_team_destroy */
    if (!faulty)
        team = copy_of_world();
    shmem_team_sync(team); /* @destroyed_team */
}

static void context_of_destroyed_team(void)
{
    shmem_team_t team = copy_of_world();
    shmem_ctx_t ctx;
    EXPECT(shmem_team_create_ctx(team, 0, &ctx) == 0);
    if (faulty)
        shmem_team_destroy(team); /* @context_of_destroyed_team_destroy */
    shmem_ctx_quiet(ctx);         /* @context_of_destroyed_team */
}

static void lock_not_held(void)
{
    if (me == 0)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == (faulty ? 1 : 0))
        shmem_clear_lock(&lock); /* @lock_not_held */
}

static void lock_set_twice(void)
{
    shmem_set_lock(&lock); /* @lock_set_twice_first */
    if (!faulty)
        shmem_clear_lock(&lock);
    shmem_set_lock(&lock); /* @lock_set_twice */
    shmem_clear_lock(&lock);
}

static void source_reused(void)
{
    for (long i = 0; i < 2 && me == 1; i++) {
        other[faulty ? 0 : i] = i;
        shmem_long_put_nbi(&table[i], &other[faulty ? 0 : i], 1, 0); /* @source_reused */
    }
    shmem_quiet(); /* @source_reused_quiet */
}

/* A quiet of another context, or of another PE, does not free the source. */
static void wrong_quiet(void)
{
    enum { COUNT = 1000 };
    static double from[COUNT], to[COUNT];
    shmem_ctx_t ctx;
    EXPECT(shmem_ctx_create(0, &ctx) == 0);
    if (me == 1) {
        shmem_ctx_double_put_signal_nbi(ctx, to, from, COUNT, &arrived, 1, 1, 0); /* @wrong_quiet */
        shmem_quiet();
        shmem_ctx_pe_quiet(ctx, &(int){faulty ? 1 : 0}, 1);
        from[500] = from[532] = -0.0;
    }
    shmem_ctx_destroy(ctx);
}

/* As free does, even to a small buffer, when it trims its heap. */
static void source_freed(void)
{
    long *page = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(page != MAP_FAILED);
    if (me == 1)
        shmem_long_put_nbi(table, page, 1, 0); /* @source_freed */
    if (!faulty)
        shmem_quiet();
    munmap(page, 8);
    shmem_quiet();
}

static void never_quiet(void)
{
    shmem_ctx_t ctx;
    EXPECT(shmem_ctx_create(0, &ctx) == 0);
    if (me == 1)
        shmem_ctx_long_put_nbi(ctx, table, other, 1, 0); /* @never_quiet */
    other[faulty ? 0 : 1]++;
}

static void team_destroyed_late(void)
{
    shmem_team_t team;
    shmem_ctx_t ctx;
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(),
                                    &(shmem_team_config_t){.num_contexts = 1},
                                    SHMEM_TEAM_NUM_CONTEXTS, &team) == 0);
    EXPECT(shmem_team_create_ctx(team, 0, &ctx) == 0);
    if (me == 1)
        shmem_ctx_long_put_nbi(ctx, table, other, 1, 0); /* @team_destroyed_late */
    other[faulty ? 0 : 1]++;
    shmem_team_destroy(team);
}

/* More puts than the checker lists. */
static void many_pending(void)
{
    if (me == 1)
        shmem_long_put_nbi(table, other, 1, 0); /* @many_pending */
    other[faulty ? 0 : 1]++;
    for (int i = 0; i < 5000 && me == 1; i++)
        shmem_long_put_nbi(&table[2], &other[2], 1, 0);
    shmem_quiet();
}

static void past_into_freed(void)
{
    shmem_free(shmem_malloc(4096));
    long *block = shmem_malloc(8 * sizeof *block);
    for (int i = 0; i < 8 + faulty; i++)
        shmem_long_g(block + i, 0); /* @past_into_freed */
}

/* Blocks of whole cache lines, which without the checker touch. */
static void past_into_live(void)
{
    long *block = shmem_calloc(8, sizeof *block), *next = shmem_calloc(8, sizeof *next);
    for (int i = 0; i < 8 + faulty && me == 1; i++)
        shmem_long_p(block + i, 1, 0); /* @past_into_live */
    shmem_barrier_all();
    EXPECT_EQUAL(next[0], 0);
}

static void past_resized(void)
{
    long *block = shmem_realloc(shmem_malloc(1), 16 * sizeof *block);
    EXPECT(shmem_malloc(1));
    for (int i = 0; i < 16 + faulty && me == 1; i++)
        shmem_long_p(block + i, 1, 0); /* @past_resized */
}

static void null_source(void)
{
    shmem_long_put(table, NULL, faulty ? 1 : 0, me); /* @null_source */
}

static void null_dest(void)
{
    shmem_long_put(NULL, table, faulty ? 1 : 0, me); /* @null_dest */
}

/* With gaps, the two interleave. */
static void strided_overlap(void)
{
    ptrdiff_t stride = faulty ? 1 : 2;
    shmem_long_iput(table + 1, table, stride, stride, 8, me); /* @strided_overlap */
}

static void short_indices(void)
{
    size_t *indices = shmem_malloc((faulty ? 1 : 8) * sizeof *indices);
    shmem_long_test_some(table, 8, indices, NULL, SHMEM_CMP_EQ, 0); /* @short_indices */
}

/* A held lock ends with its block. */
static void lock_in_freed_block(void)
{
    long *block = shmem_calloc(1, sizeof *block);
    if (me == 0)
        shmem_set_lock(block);
    shmem_free(block);
    block = shmem_calloc(1, sizeof *block);
    if (me == 0 && !faulty)
        shmem_set_lock(block);
    if (me == 0)
        shmem_clear_lock(block); /* @lock_in_freed_block */
}

/* The runtime finds these two by itself. */
static void zero_stride(void)
{
    if (me == 1)
        shmem_long_iput(table, other, faulty ? 0 : 1, 1, 2, 0); /* @zero_stride */
}

static void after_finalize(void)
{
    shmem_finalize();
    if (!faulty)
        shmem_init();
    shmem_long_g(table, 0); /* @after_finalize */
}

/* Its target's answer shows that a put has arrived, and so that its source has been read. */
static void reuse_after_answer(bool has_signal)
{
    static long answer;
    int set = SHMEM_SIGNAL_SET;
    if (me == 0 && has_signal)
        shmem_long_put_signal_nbi(other, table, 4, &arrived, 1, set, 1); /* @signalled */
    if (me == 0 && !has_signal) {
        shmem_long_put_nbi(other, table, 4, 1); /* @fenced */
        shmem_fence();
        shmem_uint64_p(&arrived, 1, 1);
    }
    if (me == 0) {
        table[0] += faulty;
        while (!(has_signal ? shmem_long_test(&answer, SHMEM_CMP_EQ, 1)
                            : shmem_long_atomic_fetch(&answer, 0))) {
        }
        table[1]++;
    } else if (me == 1) {
        shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 1);
        shmem_long_atomic_set(&answer, 1, 0);
    }
}

static void signalled(void)
{
    reuse_after_answer(true);
}

static void fenced(void)
{
    shmem_long_atomic_fetch(&lock, 0); /* opens the shortcut */
    reuse_after_answer(false);
}

/* The first iteration is waiting for the answer when the second makes the put. */
static void await_or_send(size_t iteration, void *answer)
{
    if (iteration == 0) {
        shmem_long_wait_until(answer, SHMEM_CMP_EQ, 1);
        table[1]++;
        return;
    }
    int set = SHMEM_SIGNAL_SET;
    shmem_long_put_signal_nbi(other, table, 4, &arrived, 1, set, 1); /* @awaited_already */
    table[0] += faulty;
}

static void awaited_already(void)
{
    static long answer;
    if (me == 0)
        shmemx_forall(2, await_or_send, &answer);
    if (me == 1) {
        shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 1);
        shmem_long_atomic_set(&answer, 1, 0);
    }
}

static void exit_after_overrun(void)
{
    put_overrun();
    shmem_barrier_all();
    if (me == 2)
        shmem_global_exit(0);
}

static pthread_barrier_t both_ready;

static void *overrun_and_tell(void *block)
{
    pthread_barrier_wait(&both_ready);
    shmem_long_get(block, table, faulty ? 9 : 0, 0); /* @two_threads */
    if (faulty)
        _exit(0);
    return NULL;
}

static void two_threads(void)
{
    long *block = shmem_malloc(8 * sizeof(long));
    pthread_t threads[2];
    pthread_barrier_init(&both_ready, NULL, 2);
    for (int i = 0; i < 2 && me == 0; i++)
        EXPECT(pthread_create(&threads[i], NULL, overrun_and_tell, block) == 0);
    for (int i = 0; i < 2 && me == 0; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(put_overrun),
                                                SCENARIO(get_overrun),
                                                SCENARIO(strided_overrun),
                                                SCENARIO(past_the_end),
                                                SCENARIO(shrunk_block),
                                                SCENARIO(use_after_free),
                                                SCENARIO(double_free),
                                                SCENARIO(not_symmetric),
                                                SCENARIO(no_such_pe),
                                                SCENARIO(misaligned_atomic),
                                                SCENARIO(overlap_on_self),
                                                SCENARIO(signal_in_payload),
                                                SCENARIO(destroyed_context),
                                                SCENARIO(destroyed_team),
                                                SCENARIO(context_of_destroyed_team),
                                                SCENARIO(lock_not_held),
                                                SCENARIO(lock_set_twice),
                                                SCENARIO(source_reused),
                                                SCENARIO(wrong_quiet),
                                                SCENARIO(source_freed),
                                                SCENARIO(never_quiet),
                                                SCENARIO(team_destroyed_late),
                                                SCENARIO(many_pending),
                                                SCENARIO(past_into_freed),
                                                SCENARIO(null_source),
                                                SCENARIO(null_dest),
                                                SCENARIO(strided_overlap),
                                                SCENARIO(short_indices),
                                                SCENARIO(lock_in_freed_block),
                                                SCENARIO(zero_stride),
                                                SCENARIO(after_finalize),
                                                SCENARIO(past_into_live),
                                                SCENARIO(past_resized),
                                                SCENARIO(signalled),
                                                SCENARIO(fenced),
                                                SCENARIO(awaited_already),
                                                SCENARIO(two_threads),
                                                SCENARIO(exit_after_overrun),
                                                {0}};
    return run_scenario(argc, argv, scenarios);
}
