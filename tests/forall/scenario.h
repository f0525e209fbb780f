/* The main function of a program that runs the scenarios named on its command line. */
#ifndef TESTS_FORALL_SCENARIO_H
#define TESTS_FORALL_SCENARIO_H

#include "expect.h"

#include <shmemx.h>
#include <string.h>

static int me, npes, next_pe;

struct scenario {
    const char *name;
    void (*run)(void);
};
/* clang-format off */
#define SCENARIO(name) {#name, name}
/* clang-format on */

/* With no name, all of them. A name that starts with "threads" asks for threads. */
static inline int run_scenarios(const struct scenario *scenarios, size_t count, int argc,
                                char **argv)
{
    int provided;
    if (argc > 1 && strncmp(argv[1], "threads", strlen("threads")) == 0)
        shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    else
        shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    next_pe = (me + 1) % npes;
    size_t ran = 0;
    for (size_t i = 0; i < count; i++) {
        int is_named = argc == 1;
        for (int word = 1; word < argc; word++)
            is_named |= strcmp(argv[word], scenarios[i].name) == 0;
        if (!is_named)
            continue;
        scenarios[i].run();
        shmem_barrier_all();
        ran++;
    }
    EXPECT_EQUAL(ran, argc == 1 ? count : (size_t)argc - 1);
    shmem_finalize();
    return EXIT_SUCCESS;
}

#endif
