/* On two nodes of two PEs, PE 0 acts only once PE 3 sleeps, and reaches it through PE 2. PE 3's
 * timer is put off, and it fails if a sleep ends by that all the same. */
#include "scenario.h"
#include "sleeps.h"

#include <errno.h>
#include <stdbool.h>

enum { GATEWAY = 2, SLEEPER = 3 };

static long has_slept, words[4];
static _Thread_local bool must_be_woken;

static long on_sleep(struct system_call call)
{
    if (!must_be_woken)
        return make_call(call);
    __atomic_store_n(&has_slept, 1, __ATOMIC_SEQ_CST);
    long result = sleep_until_woken(call);
    EXPECT(result >= 0 || errno != ETIMEDOUT);
    return result;
}

/* The gateway is read in between, or the sleeper would get a channel of its own. */
static void begin(void)
{
    shmem_barrier_all();
    memset(words, 0, sizeof words);
    __atomic_store_n(&has_slept, 0, __ATOMIC_RELAXED);
    shmem_barrier_all();
    must_be_woken = me == SLEEPER;
    while (me == 0 && !shmem_long_atomic_fetch(&has_slept, SLEEPER))
        usleep(5000 + (unsigned)shmem_long_g(words, GATEWAY));
}

#define WAKES(action, wait)     \
    do {                        \
        begin();                \
        if (me == 0)            \
            action;             \
        else if (me == SLEEPER) \
            wait;               \
        must_be_woken = false;  \
    } while (0)

#define WAIT shmem_long_wait_until(&words[3], SHMEM_CMP_NE, 0)

static void stores(void)
{
    static const long ones[] = {1, 1, 1, 1};
    static uint64_t signal;
    WAKES(shmem_long_p(&words[3], 1, SLEEPER), WAIT);
    WAKES(shmem_long_put(words, ones, 4, SLEEPER), WAIT);
    WAKES(shmem_long_iput(words, ones, 3, 1, 2, SLEEPER), WAIT);
    WAKES(shmem_long_atomic_inc(&words[3], SLEEPER), WAIT);
    WAKES(shmem_long_atomic_swap(&words[3], 1, SLEEPER), WAIT);
    WAKES(shmem_long_put_signal(words, ones, 2, &signal, 1, SHMEM_SIGNAL_SET, SLEEPER),
          shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1));
}

static void locks(void)
{
    static long lock;
    if (me == 0)
        shmem_set_lock(&lock);
    WAKES(shmem_clear_lock(&lock), (shmem_set_lock(&lock), shmem_clear_lock(&lock)));
}

static void collectives(void)
{
    shmem_team_t pair;
    EXPECT(!shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, SLEEPER, 2, NULL, 0, &pair));
    WAKES(shmem_team_sync(pair), shmem_team_sync(pair));
    WAKES(shmem_long_alltoall(pair, words, words + 2, 1),
          shmem_long_alltoall(pair, words, words + 2, 1));
    shmem_team_destroy(pair);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"stores", stores}, {"locks", locks}, {"collectives", collectives}};
    (void)argc;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
