/* A context's first batch to a PE carries its address, and here more follows at once. The gap
 * between the two varies, so that the target often finds both in one read. */
#include "scenario.h"

#include <time.h>

enum { CONTEXTS = 48, WORDS = 400, GAP_STEP_NS = 20000 };

static long inbox[CONTEXTS][WORDS], flags[CONTEXTS];

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void poll_for(long ns)
{
    for (long end = now_ns() + ns; now_ns() < end;)
        EXPECT(!shmem_long_test(&flags[0], SHMEM_CMP_LT, 0));
}

/* The contexts last until finalize, since a new one would take over a destroyed one's routes. */
static void two_batches(void)
{
    long words[WORDS];
    for (int i = 0; me == 0 && i < CONTEXTS; i++) {
        shmem_ctx_t context;
        EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
        fill(words, WORDS, i);
        shmem_ctx_session_start(context, SHMEM_CTX_SESSION_BATCH, NULL, 0);
        shmem_ctx_long_put(context, inbox[i], words, WORDS, 1);
        poll_for((long)i * GAP_STEP_NS);
        shmem_ctx_session_stop(context);
        shmem_ctx_long_p(context, &flags[i], 1, 1);
        shmem_ctx_quiet(context);
    }
    shmem_barrier_all();
    for (int i = 0; me == 1 && i < CONTEXTS; i++) {
        EXPECT_EQUAL(flags[i], 1);
        expect_filled(inbox[i], WORDS, i);
    }
}

/* The replies fill several batches before the target has a route to send them on. */
static void large_get(void)
{
    enum { COUNT = 1 << 17 };
    static long source[COUNT], copy[COUNT];
    fill(source, COUNT, me);
    shmem_barrier_all();
    shmem_ctx_t context;
    EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
    shmem_ctx_long_get(context, copy, source, COUNT, next_pe);
    expect_filled(copy, COUNT, next_pe);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"two-batches", two_batches},
        {"large-get", large_get},
    };
    (void)argc;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
