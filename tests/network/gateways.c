/* Operations that reach their target through another PE of its node. The job has nodes of NODE PEs
 * and a smaller last one. Targets alternate, so that none gets a channel of its own by accident. */
#include "scenario.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

enum { NODE = 3, MOST_PES = 512 };

/* PE 0's gateway on the second node, and that PE's neighbours. */
enum { GATEWAY = NODE, TARGET, OTHER_TARGET };

static long word;

static void use_every_operation(shmem_ctx_t context, long *words, int pe)
{
    static uint64_t signal;
    long source[4] = {1, 2, 3, 4}, copy[4] = {0}, earlier = 0;
    shmem_ctx_long_p(context, &words[0], pe, pe);
    shmem_ctx_long_iput(context, &words[1], source, 2, 1, 2, pe);
    shmem_ctx_long_put_signal(context, &words[4], source, 4, &signal, 1, SHMEM_SIGNAL_ADD, pe);
    shmem_ctx_fence(context);
    shmem_ctx_long_atomic_add(context, &words[0], 40, pe);
    shmem_ctx_fence(context);
    shmem_ctx_long_atomic_fetch_add_nbi(context, &earlier, &words[0], 2, pe);
    shmem_ctx_pe_quiet(context, &pe, 1);
    EXPECT_EQUAL(earlier, pe + 40);
    shmem_ctx_long_iget(context, copy, words, 1, 3, 3, pe);
    EXPECT(copy[0] == pe + 42 && copy[1] == 2 && copy[2] == 3);
    shmem_ctx_long_get_nbi(context, copy, &words[4], 4, pe);
    shmem_ctx_quiet(context);
    expect_filled(copy, 4, 1);
}

static void use_the_second_node(long *heap_words)
{
    static long global_words[8];
    shmem_ctx_t context;
    EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
    for (int pe = GATEWAY; pe <= OTHER_TARGET; pe++) {
        use_every_operation(SHMEM_CTX_DEFAULT, global_words, pe);
        use_every_operation(context, heap_words, pe);
    }
    shmem_ctx_destroy(context);
}

/* The whole node stays out of the library until PE 0 has finished with it. */
static void node_computes(void)
{
    static long released;
    long *words = shmem_malloc(8 * sizeof *words);
    if (me == 0) {
        use_the_second_node(words);
        for (int pe = OTHER_TARGET; pe >= GATEWAY; pe--)
            shmem_long_p(&released, 1, pe);
    } else if (me / NODE == 1) {
        while (!__atomic_load_n(&released, __ATOMIC_ACQUIRE))
            continue;
        EXPECT_EQUAL(words[0], me + 42);
    }
    shmem_free(words);
}

/* The gateway goes straight on to its end, and PE 0 gives it the time to get there. */
static void use_node_after(void (*leave)(void))
{
    static long released;
    long *words = shmem_malloc(8 * sizeof *words);
    if (me == GATEWAY)
        leave();
    if (me == 0) {
        usleep(200000);
        use_the_second_node(words);
        shmem_long_p(&released, 1, TARGET);
    } else if (me == TARGET) {
        shmem_long_wait_until(&released, SHMEM_CMP_EQ, 1);
        EXPECT_EQUAL(words[0], me + 42);
    }
}

static void exit_without_finalize(void)
{
    exit(EXIT_SUCCESS);
}

static void gateway_finalizes(void)
{
    use_node_after(shmem_finalize);
}

static void gateway_exits(void)
{
    use_node_after(exit_without_finalize);
}

/* Large puts go to the owner by RDMA, and the words around them through its gateway. Every PE
 * writes to every other at once, in a part of its own. */
static void fence_and_signal_order_rdma(void)
{
    enum { COUNT = 40000, ROUNDS = 4 };
    static long source[COUNT];
    static uint64_t signals[MOST_PES];
    long *parts = shmem_malloc((size_t)npes * sizeof source), *own = parts + me * (long)COUNT;
    for (long round = 1; round <= ROUNDS; round++) {
        fill(source, COUNT, round);
        for (int pe = 0; pe < npes; pe++) {
            shmem_long_p(&own[0], -1, pe);
            shmem_long_p(&own[COUNT / 2], -1, pe);
            shmem_fence();
            if (round % 2) {
                shmem_long_put_signal_nbi(own, source, COUNT, &signals[me], 1, SHMEM_SIGNAL_ADD,
                                          pe);
                continue;
            }
            shmem_long_put_nbi(own, source, COUNT, pe);
            shmem_fence();
            shmem_signal_add(&signals[me], 1, pe);
        }
        for (int pe = 0; pe < npes; pe++) {
            shmem_signal_wait_until(&signals[pe], SHMEM_CMP_EQ, (uint64_t)round);
            expect_filled(parts + pe * (long)COUNT, COUNT, round);
        }
        shmem_barrier_all();
        for (int pe = 0; pe < npes; pe++) /* and no earlier word has come late */
            expect_filled(parts + pe * (long)COUNT, COUNT, round);
        shmem_barrier_all();
    }
    shmem_free(parts);
}

/* PE 1 shares PE 0's memory, and has another gateway, so nothing but the quiet orders its reads. */
static void pe_quiet_completes(void)
{
    enum { LARGE = 40000, ROUNDS = 40 };
    static long words[LARGE], copy[LARGE], turn;
    for (long round = 1; round <= ROUNDS; round++) {
        int pe = round % 2 ? TARGET : OTHER_TARGET;
        size_t count = round % 8 < 2 ? LARGE : 3;
        if (me == 0) {
            fill(words, count, round);
            shmem_long_p(&word, round, GATEWAY); /* so that the put has to queue */
            shmem_long_put_nbi(words, words, count, pe);
            shmem_pe_quiet(&pe, 1);
            shmem_long_atomic_set(&turn, round, 1);
            shmem_long_wait_until(&turn, SHMEM_CMP_EQ, round);
        } else if (me == 1) {
            shmem_long_wait_until(&turn, SHMEM_CMP_EQ, round);
            shmem_long_get(copy, words, count, pe);
            expect_filled(copy, count, round);
            shmem_long_atomic_set(&turn, round, 0);
        }
    }
}

/* Each block is in a new extent, which is used as soon as this PE has it, and freed with updates
 * still on their way. The next block takes over its first part. */
static void heap_grows_and_frees(void)
{
    for (size_t count = 1 << 20; count <= 1 << 22; count *= 2) {
        long *words = shmem_calloc(count, sizeof *words);
        EXPECT(words && words[0] == 0 && words[count / 2 - 1] == 0);
        for (int pe = 0; pe < npes; pe++)
            shmem_long_atomic_add(&words[count - 1], pe + 1, pe);
        shmem_barrier_all();
        EXPECT_EQUAL(words[count - 1], npes * (me + 1));
        shmem_barrier_all();
        for (int i = 0; i < 100 * npes; i++)
            shmem_long_atomic_inc(&words[i % 2 ? 0 : count - 1], i / 2 % npes);
        shmem_free(words);
    }
}

/* Each thread counts up in a word of its own, while its target gets a channel of its own. */
enum { THREADS = 2 };
static long counters[THREADS];

static void *count_up(void *counter)
{
    for (int pe = 0; pe < npes; pe++) {
        for (long step = 0; step < 300; step += 3) {
            shmem_long_atomic_set(counter, step, pe);
            shmem_fence();
            shmem_long_atomic_inc(counter, pe);
            shmem_fence();
            EXPECT_EQUAL(shmem_long_atomic_fetch(counter, pe), step + 1);
        }
    }
    return NULL;
}

static void shortcuts_keep_order(void)
{
    pthread_t other;
    if (me != 0)
        return;
    EXPECT_EQUAL(pthread_create(&other, NULL, count_up, &counters[1]), 0);
    count_up(&counters[0]);
    pthread_join(other, NULL);
}

/* The rest run only by name. */

static void read_beside_frozen(int frozen_pe)
{
    if (me == frozen_pe)
        raise(SIGSTOP);
    for (int turn = 0; me == 0; turn ^= 1)
        EXPECT_EQUAL(shmem_long_g(&word, TARGET + turn), 0);
    while (me != frozen_pe) /* no other PE asks after it */
        pause();
}

static void target_frozen(void)
{
    read_beside_frozen(TARGET);
}

static void gateway_frozen(void)
{
    read_beside_frozen(GATEWAY);
}

static void update_at_random(bool sends)
{
    enum { UPDATES = 200000, WORDS = 1024 };
    static long table[WORDS], expected[MOST_PES], totals[MOST_PES];
    unsigned short random[3] = {(unsigned short)me, 1, 2};
    EXPECT(npes <= MOST_PES);
    for (long i = 0; sends && i < UPDATES; i++) {
        long number = nrand48(random);
        int pe = (int)(number / WORDS % npes);
        shmem_long_atomic_add(&table[number % WORDS], i, pe);
        expected[pe] += i;
    }
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, totals, expected, (size_t)npes);
    for (size_t i = 0; i < WORDS; i++)
        totals[me] -= table[i];
    EXPECT_EQUAL(totals[me], 0);
}

static void one_to_all(void)
{
    update_at_random(me == 0);
}

static void all_to_all(void)
{
    update_at_random(true);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"node-computes", node_computes},    {"rdma", fence_and_signal_order_rdma},
        {"pe-quiet", pe_quiet_completes},    {"heap", heap_grows_and_frees},
        {"shortcuts", shortcuts_keep_order}, {"gateway-finalizes", gateway_finalizes},
        {"gateway-exits", gateway_exits},    {"target-frozen", target_frozen},
        {"gateway-frozen", gateway_frozen},  {"one-to-all", one_to_all},
        {"all-to-all", all_to_all},
    };
    enum { UNNAMED = 5 };
    return run_scenarios(scenarios, argc > 1 ? LENGTH(scenarios) : UNNAMED, argv);
}
