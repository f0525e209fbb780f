/* PE 0 acts only once PE 1 sleeps. PE 1's sleeps have their timers put off, and it fails if one
 * ends by its timer all the same, so each wait here ends by a wake-up. */
#include "../network/scenario.h"
#include "sleeps.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

enum { WORDS = 16, LAST = WORDS - 1, LARGE = 1 << 15 };

static long globals[WORDS], *words = globals, sleeps, one = 1;
static uint64_t signal_word;
static _Thread_local const char *awaited;

static long on_sleep(struct system_call call)
{
    if (!awaited)
        return make_call(call);
    __atomic_fetch_add(&sleeps, 1, __ATOMIC_SEQ_CST);
    long result = sleep_until_woken(call);
    if (result < 0 && errno == ETIMEDOUT)
        expect_failed(__FILE__, __LINE__, "to be woken by ", awaited);
    return result;
}

/* A network's traffic would keep PE 1 awake, so the looks are far apart. */
static void await_sleeps(long count)
{
    while (shmem_long_atomic_fetch(&sleeps, 1) < count)
        usleep(shmem_ptr(&sleeps, 1) ? 100 : 20000);
}

static void begin(const char *name)
{
    shmem_barrier_all();
    memset(words, 0, WORDS * sizeof *words);
    __atomic_store_n(&sleeps, 0, __ATOMIC_RELAXED);
    signal_word = 0;
    shmem_barrier_all();
    if (me == 0)
        await_sleeps(1);
    else if (me == 1)
        awaited = name;
}

#define WAKES(action, wait) \
    do {                    \
        begin(#action);     \
        if (me == 0)        \
            action;         \
        else if (me == 1)   \
            wait;           \
        awaited = NULL;     \
    } while (0)

#define WAIT shmem_long_wait_until(&words[LAST], SHMEM_CMP_NE, 0)

static void update_in_a_session(shmem_ctx_t context)
{
    shmem_ctx_session_start(context, SHMEM_CTX_SESSION_BATCH, NULL, 0);
    shmem_ctx_long_atomic_inc(context, &words[LAST], 1);
    shmem_ctx_session_stop(context);
}

__attribute__((hot)) static void inline_stores(void)
{
    long *last = &words[LAST];
    WAKES(shmem_long_p(last, 1, 1), WAIT);
    WAKES(shmem_char_p((char *)last + 5, 1, 1), WAIT);
    WAKES(shmem_long_atomic_fetch_add(last, 1, 1), WAIT);
    WAKES(shmem_long_atomic_fetch_inc(last, 1), WAIT);
}

static void stores(void)
{
    static const long ones[WORDS] = {[1] = 1, [LAST] = 1};
    long fetched, *last = &words[LAST];
    inline_stores();
    WAKES(shmem_long_put(words, ones, WORDS, 1), WAIT);
    WAKES(shmem_long_put_nbi(last, &one, 1, 1), WAIT);
    WAKES(shmem_long_iput(words, ones, LAST, 1, 2, 1), WAIT);
    WAKES(shmem_long_atomic_set(last, 1, 1), WAIT);
    WAKES(shmem_long_atomic_add(last, 1, 1), WAIT);
    WAKES(shmem_long_atomic_swap(last, 1, 1), WAIT);
    WAKES(shmem_long_atomic_compare_swap(last, 0, 1, 1), WAIT);
    WAKES(shmem_ulong_atomic_fetch_or((unsigned long *)last, 1, 1), WAIT);
    WAKES(shmem_ulong_atomic_fetch_xor((unsigned long *)last, 1, 1), WAIT);
    WAKES(shmem_long_atomic_fetch_inc_nbi(&fetched, last, 1), WAIT);
    WAKES(shmem_long_put_signal(last, &one, 1, &signal_word, 1, SHMEM_SIGNAL_SET, 1), WAIT);
    WAKES(update_in_a_session(SHMEM_CTX_DEFAULT), WAIT);
    shmem_quiet();
}

static void on_the_heap(void)
{
    words = shmem_malloc(sizeof globals);
    stores();
    words = globals;
}

static void waits(void)
{
    size_t indices[WORDS];
    WAKES(shmem_long_p(&words[LAST], 1, 1),
          shmem_long_wait_until_any(words, WORDS, NULL, SHMEM_CMP_NE, 0));
    WAKES(shmem_long_p(&words[LAST], 1, 1),
          shmem_long_wait_until_some(words, WORDS, indices, NULL, SHMEM_CMP_NE, 0));
    WAKES(shmem_long_p(&words[LAST], 1, 1),
          shmem_long_wait_until_all(&words[LAST], 1, NULL, SHMEM_CMP_NE, 0));
    WAKES(shmem_long_put_signal(words, &one, 1, &signal_word, 1, SHMEM_SIGNAL_ADD, 1),
          shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1));
    WAKES(shmem_signal_set(&signal_word, 1, 1),
          shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1));
}

/* Its PE 0 is the world's PE 1. */
static void team_contexts(void)
{
    shmem_team_t reversed;
    shmem_ctx_t context;
    EXPECT(!shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, -1, 2, NULL, 0, &reversed));
    if (me < 2)
        EXPECT(!shmem_team_create_ctx(reversed, 0, &context));
    else
        context = SHMEM_CTX_INVALID;
    WAKES((shmem_ctx_long_p(context, &words[LAST], 1, 0), shmem_ctx_quiet(context)), WAIT);
    WAKES(shmem_ctx_long_atomic_fetch_inc(context, &words[LAST], 0), WAIT);
    shmem_team_destroy(reversed);
}

static void locks(void)
{
    static long lock;
    if (me == 0)
        shmem_set_lock(&lock);
    WAKES(shmem_clear_lock(&lock), (shmem_set_lock(&lock), shmem_clear_lock(&lock)));
}

#define WAKES_FROM(collective) (begin(#collective), collective, awaited = NULL)

static void collectives(void)
{
    static long psync[SHMEM_SYNC_SIZE], source[LARGE], dest[LARGE];
    WAKES_FROM(shmem_barrier_all());
    WAKES_FROM(shmem_barrier(0, 0, npes, psync));
    WAKES_FROM(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, 1));
    WAKES_FROM(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, LARGE));
    WAKES_FROM(shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, 1, 0));
    WAKES_FROM(shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, LARGE, 0));
    WAKES_FROM(shmem_long_collect(SHMEM_TEAM_WORLD, dest, source, 1));
    WAKES_FROM(shmem_long_alltoall(SHMEM_TEAM_WORLD, dest, source, 1));
    WAKES_FROM(shmem_free(shmem_malloc(1)));
}

static void *wait_for_first(void *unused)
{
    awaited = "a store to a second thread's variable";
    shmem_long_wait_until(&words[0], SHMEM_CMP_NE, 0);
    shmem_long_atomic_set(&words[LAST], 1, me);
    return unused;
}

static void threads(void)
{
    pthread_t thread;
    begin("a store of this PE's other thread");
    if (me == 0) {
        await_sleeps(2);
        shmem_long_p(&words[0], 1, 1);
    } else if (me == 1) {
        EXPECT(!pthread_create(&thread, NULL, wait_for_first, NULL));
        WAIT;
        pthread_join(thread, NULL);
    }
    awaited = NULL;
}

static void other_stores(void)
{
    begin("the last store");
    if (me == 0) {
        for (int i = 0; i < 100; i++, sched_yield())
            shmem_long_put(words, words, LAST, 1);
        shmem_long_p(&words[LAST], 1, 1);
    } else if (me == 1) {
        WAIT;
        EXPECT(sleeps <= 2); /* the barrier's wake-up may come late */
    }
    awaited = NULL;
}

static void stream(void)
{
    begin("a stream of stores");
    if (me == 0) {
        for (long i = 0; i < LARGE; i++)
            shmem_long_p(&words[0], i, 1);
        await_sleeps(2);
        shmem_long_p(&words[LAST], 1, 1);
    } else if (me == 1) {
        WAIT;
    }
    awaited = NULL;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"inline", inline_stores}, {"globals", stores},          {"heap", on_the_heap},
        {"waits", waits},          {"teams", team_contexts},     {"locks", locks},
        {"threads", threads},      {"collectives", collectives}, {"other-stores", other_stores},
        {"stream", stream},
    };
    (void)argc;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
