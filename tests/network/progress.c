/* Operations finish while either side stays out of the library. If one does not, the job hangs. */
#include "scenario.h"

#include <sys/wait.h>

enum { LARGE = 1 << 17, BURST = 300 };

static long data[LARGE], copy[LARGE];

static void sleep_until(const long *word, long value)
{
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != value)
        usleep(100);
}

static shmem_ctx_t create_context(long options)
{
    shmem_ctx_t context;
    EXPECT_EQUAL(shmem_ctx_create(options, &context), 0);
    return context;
}

static void use_every_operation(shmem_ctx_t context, long *counter, int pe)
{
    shmem_ctx_long_p(context, counter, 40, pe);
    shmem_ctx_quiet(context);
    EXPECT_EQUAL(shmem_ctx_long_atomic_fetch_add(context, counter, 2, pe), 40);
    EXPECT_EQUAL(shmem_ctx_long_g(context, counter, pe), 42);
    fill(data, LARGE, pe);
    shmem_ctx_long_put(context, data, data, LARGE, pe);
    shmem_ctx_quiet(context);
    shmem_ctx_long_get(context, copy, data, LARGE, pe);
    expect_filled(copy, LARGE, pe);
}

/* A new private context has no connection yet, so its first contact finds the target asleep. */
static void target_away(void)
{
    static long counter, released;
    if (me != 0) {
        sleep_until(&released, 1);
        return;
    }
    shmem_ctx_t context = create_context(SHMEM_CTX_PRIVATE);
    for (int pe = 1; pe < npes; pe++) {
        use_every_operation(context, &counter, pe);
        use_every_operation(SHMEM_CTX_DEFAULT, &counter, pe);
        shmem_long_atomic_set(&released, 1, pe);
    }
    shmem_ctx_destroy(context);
}

static void burst_and_sleep(shmem_ctx_t context, long round)
{
    static long arrived;
    for (long i = 0; i < BURST; i++)
        shmem_ctx_long_p(context, &data[i], round + i, next_pe);
    shmem_ctx_fence(context);
    shmem_ctx_long_atomic_set(context, &arrived, round, next_pe);
    sleep_until(&arrived, round);
    expect_filled(data, BURST, round);
    shmem_barrier_all();
}

static void sender_away(void)
{
    shmem_ctx_t context = create_context(SHMEM_CTX_PRIVATE);
    for (long round = 1; round < 30; round += 3) {
        burst_and_sleep(SHMEM_CTX_DEFAULT, round);
        burst_and_sleep(context, round + 1);
        shmem_ctx_session_start(context, SHMEM_CTX_SESSION_BATCH, NULL, 0);
        burst_and_sleep(context, round + 2);
        shmem_ctx_session_stop(context);
    }
    shmem_ctx_destroy(context);
}

static void owner_polls(void)
{
    enum { INCREMENTS = 200 };
    static long counter;
    long total = INCREMENTS * (npes - 1L);
    for (int i = 0; me != 0 && i < 2 * INCREMENTS; i++)
        shmem_long_atomic_fetch_inc(&counter, 0);
    while (me == 0 && shmem_long_atomic_fetch(&counter, 0) < total)
        continue;
    while (me == 0 && !shmem_long_test(&counter, SHMEM_CMP_EQ, 2 * total))
        continue;
}

static void forks(void)
{
    static long counter;
    for (int i = 0; i < BURST; i++)
        shmem_long_atomic_inc(&counter, next_pe);
    pid_t child = fork();
    if (child == 0)
        exit(7);
    int status;
    EXPECT_EQUAL(waitpid(child, &status, 0), child);
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == 7);
    shmem_long_atomic_inc(&counter, next_pe);
    shmem_barrier_all();
    EXPECT_EQUAL(counter, BURST + 1);
}

/* Finalize finds the puts under way and one PE late. */
static void straight_into_finalize(void)
{
    int provided;
    if (me == 0)
        usleep(20000);
    for (size_t i = 0; i < LARGE / 2; i++)
        shmem_long_put_nbi(&data[i], &copy[i], 1, (int)(i % (size_t)npes));
    shmem_long_put_nbi(data + LARGE / 2, copy, LARGE / 2, next_pe);
    shmem_finalize();
    EXPECT_EQUAL(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"target-away", target_away},
        {"sender-away", sender_away},
        {"owner-polls", owner_polls},
        {"forks", forks},
        {"straight-into-finalize", straight_into_finalize},
    };
    (void)argc;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
