/* A file of small programs: `PROGRAM NAME faulty` runs one with its fault, and `PROGRAM NAME
 * correct` its twin. A comment such as "@overrun" marks a line that messages must name. */
#ifndef TESTS_TOOLS_SCENARIO_H
#define TESTS_TOOLS_SCENARIO_H

#include "expect.h"

#include <stdbool.h>
#include <string.h>

static bool faulty;
static int me, npes;

struct scenario {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define SCENARIO(function) {#function, function}
/* clang-format on */

/* `scenarios` ends with an empty entry. */
static inline int run_scenario(int argc, char **argv, const struct scenario *scenarios)
{
    EXPECT(argc == 3);
    while (scenarios->name && strcmp(scenarios->name, argv[1]) != 0)
        scenarios++;
    EXPECT(scenarios->name);
    faulty = strcmp(argv[2], "faulty") == 0;
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    scenarios->run();
    shmem_finalize();
    return 0;
}

#endif
