/* Races around atomics and locks. */
#include "pairs.h"

static long lock, other_lock;
static uint64_t signal_word;

static void increment(void)
{
    if (!faulty) {
        shmem_long_atomic_inc(data, 0);
        return;
    }
    if (me > 0) {
        long value = shmem_long_g(data, 0); /* @increment */
        if (me == 1)
            shmem_long_p(data, value + 1, 0); /* @increment */
    }
}

static void put_beside_atomic(void)
{
    if (me == 0)
        shmem_long_atomic_add(data, 1, 2); /* @put_beside_atomic */
    else if (me == 1 && faulty)
        shmem_long_p(data, 0, 2); /* @put_beside_atomic */
    else if (me == 1)
        shmem_long_atomic_set(data, 0, 2);
}

static void get_beside_atomic(void)
{
    if (me == 0)
        shmem_long_atomic_fetch_inc(data, 2); /* @get_beside_atomic */
    else if (me == 1 && faulty)
        keep(shmem_long_g(data, 2)); /* @get_beside_atomic */
    else if (me == 1)
        keep(shmem_long_atomic_fetch(data, 2));
}

static void other_width(void)
{
    if (me == 0)
        shmem_long_atomic_add(data, 1, 2); /* @other_width */
    barrier_unless_faulty();
    if (me == 1)
        shmem_int_atomic_add((int *)data + 1, 1, 2); /* @other_width */
}

static void other_sign(void)
{
    if (me == 0)
        shmem_long_atomic_add(data, 1, 2); /* @other_sign */
    else if (me == 1 && faulty)
        shmem_ulong_atomic_add((unsigned long *)data, 1, 2); /* @other_sign */
    else if (me == 1)
        shmem_int64_atomic_add(data, 1, 2);
}

static void other_domain(void)
{
    shmem_ctx_t context;
    EXPECT_EQUAL(shmem_team_create_ctx(faulty ? SHMEM_TEAM_SHARED : SHMEM_TEAM_WORLD, 0, &context),
                 0);
    if (me == 0)
        shmem_ctx_long_atomic_inc(context, data, 0); /* @other_domain */
    if (me == 1)
        shmem_long_atomic_inc(data, 0); /* @other_domain */
    shmem_ctx_destroy(context);
}

static void wait_of_other_type(void)
{
    if (me == 0)
        shmem_int_atomic_set((int *)&flag, 1, 1); /* @wait_of_other_type */
    else if (me == 1 && faulty)
        shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0); /* @wait_of_other_type */
    else if (me == 1)
        shmem_int_wait_until((int *)&flag, SHMEM_CMP_NE, 0);
}

static void set_beside_add(void)
{
    if (me == 0)
        shmem_signal_add(&signal_word, 1, 2); /* @set_beside_add */
    int update = faulty ? SHMEM_SIGNAL_SET : SHMEM_SIGNAL_ADD;
    if (me == 1)
        shmem_long_put_signal(data, other, 1, &signal_word, 1, update, 2); /* @set_beside_add */
}

static void atomic_behind_put(void)
{
    if (me != 0)
        return;
    shmem_long_p(data, 5, 1); /* @atomic_behind_put */
    if (!faulty)
        shmem_fence();
    keep(shmem_long_atomic_fetch_add(data, 1, 1)); /* @atomic_behind_put */
}

static void get_behind_atomic(void)
{
    if (me != 0)
        return;
    if (faulty)
        shmem_long_atomic_inc(data, 1); /* @get_behind_atomic */
    else
        keep(shmem_long_atomic_fetch_inc(data, 1));
    keep(shmem_long_g(data, 1)); /* @get_behind_atomic */
}

static void counter_without_fence(void)
{
    if (me < 2) {
        shmem_long_p(data + me, 1, 2); /* @counter_without_fence */
        if (!faulty || me == 0)
            shmem_fence();
        shmem_long_atomic_inc(&flag, 2);
        return;
    }
    await(&flag, 2);
    shmem_long_put(other, data, 2, 0); /* @counter_without_fence */
    keep(shmem_long_g(&flag, 2));
}

static void fetched_flag(void)
{
    if (me == 0) {
        shmem_long_p(data, 1, 1); /* @fetched_flag */
        if (!faulty)
            shmem_fence();
        shmem_long_atomic_set(&flag, 1, 1);
    } else if (me == 2) {
        while (!shmem_long_atomic_fetch(&flag, 1)) {
        }
        keep(shmem_long_g(&flag, 1));
        keep(shmem_long_g(data, 1)); /* @fetched_flag */
    }
}

static void flag_fetched_nbi(void)
{
    if (me == 0) {
        shmem_long_p(data, 1, 1); /* @flag_fetched_nbi */
        if (!faulty)
            shmem_fence();
        shmem_long_atomic_set(&flag, 1, 1);
    } else if (me == 2) {
        for (long fetched = 0; !fetched; shmem_quiet())
            shmem_long_atomic_fetch_nbi(&fetched, &flag, 1);
        keep(shmem_long_g(data, 1)); /* @flag_fetched_nbi */
    }
}

static void fetch_sent_on(void)
{
    long fetched;
    if (me != 0)
        return;
    shmem_long_atomic_fetch_inc_nbi(&fetched, data, 1); /* @fetch_sent_on */
    if (faulty)
        shmem_fence();
    else
        shmem_quiet();
    shmem_long_put(other, &fetched, 1, 1); /* @fetch_sent_on */
    shmem_quiet();
}

static void own_spin_lock(void)
{
    while (shmem_long_atomic_compare_swap(&flag, 0, 1, 0)) {
    }
    shmem_long_p(data, me, 1); /* @own_spin_lock */
    if (faulty)
        shmem_fence();
    else
        shmem_quiet();
    shmem_long_atomic_set(&flag, 0, 0);
}

static void outside_lock(void)
{
    if (me == 1 && faulty) {
        keep(shmem_long_g(data, 2)); /* @outside_lock */
        return;
    }
    shmem_set_lock(&lock);
    shmem_long_p(data, shmem_long_g(data, 2) + 1, 2); /* @outside_lock */
    shmem_clear_lock(&lock);
}

static void two_locks(void)
{
    long *chosen = faulty && me == 1 ? &other_lock : &lock;
    while (shmem_test_lock(chosen)) {
    }
    shmem_long_p(data, me, 2); /* @two_locks */
    shmem_clear_lock(chosen);
}

static void lock_and_context(void)
{
    shmem_ctx_t context;
    EXPECT_EQUAL(shmem_ctx_create(0, &context), 0);
    shmem_set_lock(&lock);
    shmem_ctx_long_p(context, data, me, 2); /* @lock_and_context */
    if (!faulty)
        shmem_ctx_quiet(context);
    shmem_clear_lock(&lock);
    shmem_ctx_destroy(context);
}

static void in_a_session(void)
{
    shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
    if (me == 0)
        shmem_long_atomic_add(data, 1, 1); /* @in_a_session */
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
    if (!faulty)
        shmem_quiet();
    shmem_sync_all();
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* @in_a_session */
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(increment),
                                                SCENARIO(put_beside_atomic),
                                                SCENARIO(get_beside_atomic),
                                                SCENARIO(other_width),
                                                SCENARIO(other_sign),
                                                SCENARIO(other_domain),
                                                SCENARIO(wait_of_other_type),
                                                SCENARIO(set_beside_add),
                                                SCENARIO(atomic_behind_put),
                                                SCENARIO(get_behind_atomic),
                                                SCENARIO(counter_without_fence),
                                                SCENARIO(fetched_flag),
                                                SCENARIO(flag_fetched_nbi),
                                                SCENARIO(fetch_sent_on),
                                                SCENARIO(own_spin_lock),
                                                SCENARIO(outside_lock),
                                                SCENARIO(two_locks),
                                                SCENARIO(lock_and_context),
                                                SCENARIO(in_a_session),
                                                {NULL, NULL}};
    return run_scenario(argc, argv, scenarios);
}
