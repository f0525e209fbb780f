/* A quiet completes a lone put, whatever another thread does with the context while it waits.
 * For two nodes of two PEs, on a one-sided fabric. Link with -ldl. */
#include "scenario.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

enum { ROUNDS = 150, NEIGHBOUR = 2, TARGET = 3 };

static long word, counter;
static _Thread_local bool is_quieting;

static void *add_to_counter(void *unused)
{
    shmem_long_atomic_inc(&counter, TARGET);
    return unused;
}

/* The other thread has its turn when the quiet first lets go of a lock. */
int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    static int (*_Atomic real)(pthread_mutex_t *);
    if (!real)
        real = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    int result = real(mutex);
    if (is_quieting) {
        is_quieting = false;
        pthread_t thread;
        EXPECT_EQUAL(pthread_create(&thread, NULL, add_to_counter, NULL), 0);
        pthread_join(thread, NULL);
    }
    return result;
}

static void put_and_complete(void (*complete)(void))
{
    static long stamp;
    if (me != 0)
        return;
    shmem_ctx_t observer;
    EXPECT_EQUAL(shmem_ctx_create(0, &observer), 0);
    for (int round = 0; round < ROUNDS; round++) {
        shmem_long_p(&word, 0, TARGET);
        add_to_counter(NULL); /* so that the next put is held */
        shmem_quiet();

        shmem_long_p(&word, ++stamp, TARGET);
        shmem_long_atomic_inc(&counter, NEIGHBOUR); /* so that the quiet has to wait */
        is_quieting = true;
        complete();
        is_quieting = false;
        EXPECT_EQUAL(shmem_ctx_long_g(observer, &word, TARGET), stamp);
        shmem_quiet();
    }
    shmem_ctx_destroy(observer);
}

static void quiet_target(void)
{
    shmem_pe_quiet(&(const int){TARGET}, 1);
}

static void quiet(void)
{
    put_and_complete(shmem_quiet);
}

static void pe_quiet(void)
{
    put_and_complete(quiet_target);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"quiet", quiet}, {"pe-quiet", pe_quiet}};
    (void)argc;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
