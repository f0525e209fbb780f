/* Each scenario is a racy program and its correction, for three PEs. Its name marks the lines of
 * the two accesses. None depends on its race for ending. */
#ifndef TESTS_RACES_PAIRS_H
#define TESTS_RACES_PAIRS_H

#include "../tools/scenario.h"

#include <shmemx.h>
#include <stdint.h>

enum { WORDS = 64 };

/* Not static, or the compiler would drop stores that the program never loads. */
long data[WORDS], other[WORDS], flag, answer;

static inline void keep(long value)
{
    __asm__ volatile("" : : "r"(value));
}

static inline void barrier_unless_faulty(void)
{
    if (!faulty)
        shmem_barrier_all();
}

static inline void await(long *word, long value)
{
    shmem_long_wait_until(word, SHMEM_CMP_GE, value);
}

#endif
