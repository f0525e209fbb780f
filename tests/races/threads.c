/* Races among POSIX threads. Build it with oshcc --check-races. */
#include "pairs.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;

/* On PE 0, with `first` on a new thread and `second` on the main one. */
static void in_parallel(void *(*first)(void *), void *(*second)(void *))
{
    pthread_t thread;
    if (me != 0)
        return;
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&semaphore, 0, 0);
    EXPECT_EQUAL(pthread_create(&thread, NULL, first, &mutexes[0]), 0);
    second(&mutexes[faulty]);
    pthread_join(thread, NULL);
}

static void *fill(void *unused)
{
    data[0] = 1; /* @before_join */
    return unused;
}

static void before_join(void)
{
    pthread_t thread;
    EXPECT_EQUAL(pthread_create(&thread, NULL, fill, NULL), 0);
    if (!faulty)
        pthread_join(thread, NULL);
    shmem_long_put(other + me, data, 1, 0); /* @before_join */
    if (faulty)
        pthread_join(thread, NULL);
}

static void *put_under(void *mutex)
{
    pthread_mutex_lock(mutex);
    shmem_long_p(data, 1, 1); /* @two_mutexes */
    shmem_quiet();
    pthread_mutex_unlock(mutex);
    return NULL;
}

static void two_mutexes(void)
{
    in_parallel(put_under, put_under);
}

static void *put_then_meet(void *unused)
{
    shmem_long_p(data, 1, 1); /* @fence_of_other_thread */
    pthread_barrier_wait(&barrier);
    return unused;
}

static void *fence_and_flag(void *unused)
{
    if (!faulty)
        pthread_barrier_wait(&barrier);
    shmem_fence();
    shmem_long_p(&flag, 1, 1);
    if (faulty)
        pthread_barrier_wait(&barrier);
    return unused;
}

static void fence_of_other_thread(void)
{
    in_parallel(put_then_meet, fence_and_flag);
    if (me == 1) {
        await(&flag, 1);
        keep(data[0]); /* @fence_of_other_thread */
    }
}

static void *get_and_post(void *unused)
{
    shmem_long_get_nbi(other, data, 1, 1); /* @quiet_after_post */
    if (!faulty)
        shmem_quiet();
    sem_post(&semaphore);
    shmem_quiet();
    return unused;
}

static void *wait_and_load(void *unused)
{
    sem_wait(&semaphore);
    keep(other[0]); /* @quiet_after_post */
    return unused;
}

static void quiet_after_post(void)
{
    in_parallel(get_and_post, wait_and_load);
}

static bool is_ready;

static void *announce(void *unused)
{
    if (!faulty)
        shmem_long_get(other, data, 1, 1);
    pthread_mutex_lock(mutexes);
    is_ready = true;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(mutexes);
    if (faulty)
        shmem_long_get(other, data, 1, 1); /* @signalled_early */
    return unused;
}

static void *await_condition(void *unused)
{
    pthread_mutex_lock(mutexes);
    while (!is_ready)
        pthread_cond_wait(&condition, mutexes);
    pthread_mutex_unlock(mutexes);
    keep(other[0]); /* @signalled_early */
    return unused;
}

static void signalled_early(void)
{
    in_parallel(announce, await_condition);
}

static atomic_int is_stored;

static void *store_and_release(void *unused)
{
    data[0] = 1; /* @relaxed_flag */
    if (faulty)
        atomic_store_explicit(&is_stored, 1, memory_order_relaxed);
    else
        atomic_store_explicit(&is_stored, 1, memory_order_release);
    return unused;
}

static void *acquire_and_put(void *unused)
{
    while (!atomic_load_explicit(&is_stored, memory_order_acquire)) {
    }
    shmem_long_put(other, data, 1, 1); /* @relaxed_flag */
    return unused;
}

static void relaxed_flag(void)
{
    in_parallel(store_and_release, acquire_and_put);
}

static void *await_and_load(void *unused)
{
    await(&other[1], 1);
    keep(data[0]); /* @two_waiters */
    return unused;
}

/* The flag is part of a larger put, and the second thread looks only after the first. */
static void *await_second(void *unused)
{
    while (!atomic_load_explicit(&is_stored, memory_order_relaxed)) {
    }
    return await_and_load(unused);
}

static void *await_first(void *unused)
{
    await(&other[1], 1);
    atomic_store_explicit(&is_stored, 1, memory_order_relaxed);
    return unused;
}

static void two_waiters(void)
{
    if (me == 1) {
        shmem_long_p(data, 1, 0); /* @two_waiters */
        if (!faulty)
            shmem_fence();
        shmem_long_put(other, (long[]){1, 1}, 2, 0);
    }
    in_parallel(await_first, await_second);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(before_join),           SCENARIO(two_mutexes),
        SCENARIO(fence_of_other_thread), SCENARIO(quiet_after_post),
        SCENARIO(signalled_early),       SCENARIO(relaxed_flag),
        SCENARIO(two_waiters),           {NULL, NULL}};
    return run_scenario(argc, argv, scenarios);
}
