/* What fence, quiet, signals, locks and sessions promise about the order in which data arrives. */
#include "suite.h"

enum { MAX_WORDS = (4 << 20) / sizeof(uint64_t), SMALL_WORDS = 600, ROUNDS = 12 };

/* A test has its payload in one kind of memory and its flags in the other. */
typedef struct {
    uint64_t flag, acknowledged, counter, flipping;
    long lock;
    uint64_t payload[MAX_WORDS];
} memory;

static memory *data, *flags;
static uint64_t *outgoing;
static uint64_t turn; /* Counts rounds, so that nothing ever has to be reset. */

static uint64_t word_of(int pe, size_t index)
{
    return turn << 40 ^ (uint64_t)pe << 24 ^ index;
}

static void begin_round(size_t words)
{
    turn++;
    for (size_t i = 0; i < words; i++)
        outgoing[i] = word_of(me, i);
}

/* From the end, where a late transfer is most likely to show. */
static void expect_words(const char *test, const uint64_t *words, size_t count, int from)
{
    for (size_t i = count; i-- > 0;)
        EXPECT_OF(test, words[i] == word_of(from, i));
}

/* Tells the sender that its payload has been read, and waits to be told the same. */
static void end_round(void)
{
    shmem_quiet();
    shmem_uint64_atomic_set(&flags->acknowledged, turn, left);
    shmem_uint64_wait_until(&flags->acknowledged, SHMEM_CMP_GE, turn);
}

static void receive(const char *test, size_t words)
{
    EXPECT_OF(test, shmem_signal_wait_until(&flags->flag, SHMEM_CMP_GE, turn) == turn);
    expect_words(test, data->payload, words, left);
    end_round();
}

/* The sizes straddle the points at which a transport is likely to change its method. */
static const size_t sizes[] = {0, 1, 7, 33, 255, 1025, 8200, 70000};

static void signal_follows_its_payload(size_t words, bool blocking)
{
    begin_round(words);
    if (blocking)
        shmem_uint64_put_signal(data->payload, outgoing, words, &flags->flag, turn,
                                SHMEM_SIGNAL_SET, right);
    else
        shmem_uint64_put_signal_nbi(data->payload, outgoing, words, &flags->flag, turn,
                                    SHMEM_SIGNAL_SET, right);
    receive("put_signal", words);
}

static void fence_orders_put_before_flag(size_t words)
{
    begin_round(words);
    shmem_uint64_put_nbi(data->payload, outgoing, words, right);
    shmem_fence();
    shmem_uint64_atomic_set(&flags->flag, turn, right);
    receive("a put, a fence and a flag", words);
}

/* Small and large operations take different paths, and the later one must win either way. */
static void fence_orders_overwrites(shmem_ctx_t ctx, size_t words)
{
    begin_round(words);
    uint64_t last = outgoing[words - 1];
    outgoing[words - 1] = 0;
    shmem_ctx_uint64_p(ctx, &data->payload[0], 1, right);
    shmem_ctx_fence(ctx);
    shmem_ctx_uint64_put(ctx, data->payload, outgoing, words, right);
    shmem_ctx_fence(ctx);
    shmem_ctx_uint64_atomic_add(ctx, &data->payload[words - 1], last, right);
    shmem_ctx_fence(ctx);
    shmem_ctx_signal_set(ctx, &flags->flag, turn, right);
    receive("fenced overwrites", words);
}

/* PEs 0 and 1 each set a word of PE 0's, fence, and fetch the other's. In whatever order those are
 * delivered, one of them sees the other's. Without the fence's work, a fetch overtakes a store. */
static void fence_orders_stores_before_fetch(void)
{
    enum { APART = 32, MOST_TRIES = 200000 };
    static uint64_t seen[MOST_TRIES];
    if (npes < 2)
        return;
    /* The race is a few nanoseconds wide, so only PEs that run side by side can lose it. */
    size_t tries = npes == 2 && shmem_ptr(flags, right) ? MOST_TRIES : ROUNDS;
    uint64_t *own = &flags->payload[me ? APART : 0], *other = &flags->payload[me ? 0 : APART];
    uint64_t first = turn + 1;
    shmem_barrier_all();
    flags->payload[0] = flags->payload[APART] = 0;
    for (size_t i = 0; i < tries; i++) {
        begin_round(0);
        shmem_barrier_all();
        if (me > 1)
            continue;
        if (i % 2)
            shmem_uint64_atomic_set(own, turn, 0);
        else
            shmem_uint64_p(own, turn, 0);
        shmem_fence();
        seen[i] = shmem_uint64_atomic_fetch(other, 0);
    }
    shmem_barrier_all();
    for (size_t i = 0; me == 0 && i < tries; i++)
        EXPECT(seen[i] == first + i || shmem_uint64_g(&seen[i], 1) == first + i);
    shmem_barrier_all();
}

/* Each PE writes to its right and tells its left, which looks two places along. */
static void quiet_shows_data_to_a_third_pe(size_t words, bool listed)
{
    begin_round(words);
    shmem_uint64_put_nbi(data->payload, outgoing, words, right);
    if (listed)
        shmem_pe_quiet(&right, 1);
    else
        shmem_quiet();
    shmem_uint64_atomic_set(&flags->flag, turn, left);
    shmem_uint64_wait_until(&flags->flag, SHMEM_CMP_GE, turn);
    shmem_uint64_get_nbi(outgoing, data->payload, words, (right + 1) % npes);
    shmem_quiet();
    expect_words("quiet", outgoing, words, right);
    shmem_sync_all();
}

static void pe_quiet_completes_fetches(void)
{
    uint64_t fetched = 0, got = 0;
    begin_round(0);
    flags->counter = data->payload[0] = turn;
    shmem_sync_all();
    shmem_uint64_atomic_fetch_nbi(&fetched, &flags->counter, right);
    shmem_uint64_get_nbi(&got, data->payload, 1, right);
    shmem_pe_quiet(NULL, 0);
    shmem_pe_quiet(&right, 1);
    EXPECT(fetched == turn && got == turn);
    shmem_sync_all();
    flags->counter = 0;
    shmem_sync_all();
}

/* Both kinds of addition, from every PE at once. */
static void signals_add_up(void)
{
    uint64_t total = UINT64_C(2) * ROUNDS * (uint64_t)npes;
    for (int i = 0; i < ROUNDS; i++) {
        shmem_signal_add(&flags->counter, 1, 0);
        shmem_putmem_signal(NULL, NULL, 0, &flags->counter, 1, SHMEM_SIGNAL_ADD, 0);
    }
    if (me == 0)
        EXPECT_EQUAL(shmem_signal_wait_until(&flags->counter, SHMEM_CMP_GE, total), total);
    shmem_barrier_all();
    EXPECT_EQUAL(shmem_signal_fetch(&flags->counter), me == 0 ? total : 0);
}

/* The signal flips between two values, so a second look at it, or half of one, gives another. */
static void wait_returns_the_value_that_ended_it(void)
{
    for (int i = 0; i < SMALL_WORDS; i++) {
        shmem_signal_set(&flags->flipping, 0, right);
        shmem_fence();
        shmem_signal_set(&flags->flipping, UINT64_MAX, right);
        shmem_fence();
        if (i % 50 == 0)
            EXPECT(shmem_signal_wait_until(&flags->flipping, SHMEM_CMP_NE, 0) == UINT64_MAX);
    }
}

/* Sessions are hints: nested, spare or never stopped, they change no result. */
static void sessions_change_nothing(shmem_ctx_t ctx)
{
    shmem_ctx_session_config_t config = {SMALL_WORDS};
    begin_round(SMALL_WORDS);
    shmem_ctx_session_stop(ctx);
    shmem_ctx_session_start(ctx, 0, NULL, 0);
    shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, &config, SHMEM_CTX_SESSION_TOTAL_OPS);
    for (size_t i = 0; i < SMALL_WORDS; i++)
        shmem_ctx_uint64_p(ctx, &data->payload[i], outgoing[i], right);
    shmem_ctx_fence(ctx);
    shmem_ctx_signal_set(ctx, &flags->flag, turn, right);
    receive("a session", SMALL_WORDS);
    shmem_ctx_session_stop(ctx);
}

/* Clearing the lock has to complete the put, or the next holder reads a stale count. */
static void lock_excludes(void)
{
    uint64_t *count = &data->payload[0];
    *count = 0;
    shmem_barrier_all();
    for (int i = 0; i < ROUNDS; i++) {
        if (i % 2 == 0 || shmem_test_lock(&flags->lock) != 0)
            shmem_set_lock(&flags->lock);
        shmem_uint64_p(count, shmem_uint64_g(count, npes - 1) + 1, npes - 1);
        shmem_clear_lock(&flags->lock);
    }
    shmem_barrier_all();
    EXPECT_EQUAL(*count, me == npes - 1 ? npes * ROUNDS : 0);
}

static void test_lock_never_waits(void)
{
    if (me == 0)
        EXPECT_EQUAL(shmem_test_lock(&flags->lock), 0);
    shmem_barrier_all();
    if (me != 0)
        EXPECT_EQUAL(shmem_test_lock(&flags->lock), 1);
    shmem_barrier_all();
    if (me == 0)
        shmem_clear_lock(&flags->lock);
}

static void test_everything(void *first, void *second)
{
    shmem_ctx_t ctx;
    data = (memory *)first;
    flags = (memory *)second;
    EXPECT_EQUAL(shmem_ctx_create(0, &ctx), 0);
    signal_follows_its_payload(MAX_WORDS, true);
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        signal_follows_its_payload(sizes[i], true);
        signal_follows_its_payload(sizes[i], false);
        fence_orders_put_before_flag(sizes[i]);
        fence_orders_overwrites(i % 2 ? ctx : SHMEM_CTX_DEFAULT, sizes[i] + 1);
    }
    sessions_change_nothing(ctx);
    sessions_change_nothing(SHMEM_CTX_DEFAULT);
    fence_orders_stores_before_fetch();
    shmem_ctx_destroy(ctx);
    shmem_barrier_all();
    for (size_t i = 1; i < LENGTH(sizes); i += 3) {
        quiet_shows_data_to_a_third_pe(sizes[i], false);
        quiet_shows_data_to_a_third_pe(sizes[i], true);
    }
    pe_quiet_completes_fetches();
    signals_add_up();
    wait_returns_the_value_that_ended_it();
    lock_excludes();
    test_lock_never_waits();
}

int main(void)
{
    static memory global;
    shmem_init();
    find_neighbours();
    outgoing = (uint64_t *)malloc(MAX_WORDS * sizeof *outgoing);
    EXPECT(outgoing != NULL);
    on_heap_and_globals(test_everything, &global, sizeof global);
    free(outgoing);
    shmem_finalize();
    return 0;
}
