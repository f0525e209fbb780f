/* A test program of several scenarios. Its arguments name those to run; without any, all run. */
#ifndef TESTS_NETWORK_SCENARIO_H
#define TESTS_NETWORK_SCENARIO_H

#include "expect.h"

#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

struct scenario {
    const char *name;
    void (*run)(void);
};

static int me, npes, next_pe, previous_pe;

static inline void run_scenario(const struct scenario *scenarios, size_t count, const char *name)
{
    while (count && strcmp(scenarios->name, name) != 0)
        scenarios++, count--;
    EXPECT(count > 0);
    shmem_barrier_all();
    scenarios->run();
}

static inline int run_scenarios(const struct scenario *scenarios, size_t count, char **argv)
{
    int provided;
    EXPECT_EQUAL(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    me = shmem_my_pe();
    npes = shmem_n_pes();
    next_pe = (me + 1) % npes;
    previous_pe = (me + npes - 1) % npes;
    for (size_t i = 0; !argv[1] && i < count; i++)
        run_scenario(scenarios, count, scenarios[i].name);
    while (*++argv)
        run_scenario(scenarios, count, *argv);
    shmem_finalize();
    return 0;
}

static inline void fill(long *words, size_t count, long stamp)
{
    for (size_t i = 0; i < count; i++)
        words[i] = stamp + (long)i;
}

/* From the end, which arrives last. */
static inline void expect_filled(const long *words, size_t count, long stamp)
{
    for (size_t i = count; i-- > 0;)
        EXPECT_EQUAL(words[i], stamp + (long)i);
}

#endif
