/* Assertions for SPMD test programs. A failure ends this PE nonzero, and so the job. */
#ifndef TESTS_EXPECT_H
#define TESTS_EXPECT_H

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline void expect_failed(const char *file, int line, const char *text, const char *values)
{
    int initialized;
    shmem_query_initialized(&initialized);
    fflush(stdout);
    fprintf(stderr, "%s:%d: PE %d: expected %s%s\n", file, line, initialized ? shmem_my_pe() : -1,
            text, values);
    _exit(EXIT_FAILURE);
}

static inline void expect_equal(const char *file, int line, const char *text, long long actual,
                                long long expected)
{
    if (actual == expected)
        return;
    char values[64];
    snprintf(values, sizeof values, " (%lld, not %lld)", actual, expected);
    expect_failed(file, line, text, values);
}

#define EXPECT(condition) \
    ((condition) ? (void)0 : expect_failed(__FILE__, __LINE__, #condition, ""))
#define EXPECT_EQUAL(actual, expected)                                              \
    expect_equal(__FILE__, __LINE__, #actual " == " #expected, (long long)(actual), \
                 (long long)(expected))

#endif
