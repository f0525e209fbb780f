/* What every chapter shares: the ring of PEs, the two kinds of symmetric memory, and the two ways
 * to name a typed routine. */
#ifndef CONFORMANCE_SUITE_H
#define CONFORMANCE_SUITE_H

#include <shmem.h>
#include <stdbool.h>
#include <string.h>

#include "expect.h"
#include "types.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* With GENERIC defined, a chapter calls the C11 generics or, compiled as C++, the overloads. */
#ifdef GENERIC
#define TYPED(name, routine) shmem_##routine
#define CTX_TYPED(name, routine) shmem_##routine
#else
#define TYPED(name, routine) shmem_##name##_##routine
#define CTX_TYPED(name, routine) shmem_ctx_##name##_##routine
#endif

static int me, npes, left, right;

static inline void find_neighbours(void)
{
    me = shmem_my_pe();
    npes = shmem_n_pes();
    left = (me + npes - 1) % npes;
    right = (me + 1) % npes;
}

/* For checks made on behalf of a routine, where a line number would not say which one. */
#define EXPECT_OF(routine, condition) \
    ((condition) ? (void)0 : routine_failed(__FILE__, __LINE__, #condition, routine))

static inline void routine_failed(const char *file, int line, const char *text, const char *routine)
{
    char remark[128];
    snprintf(remark, sizeof remark, " of %s", routine);
    expect_failed(file, line, text, remark);
}

/* Runs a test twice, so that each of its two objects is once on the heap and once a global. */
static inline void on_heap_and_globals(void (*test)(void *first, void *second), void *global,
                                       size_t size)
{
    void *heap = shmem_calloc(1, size);
    EXPECT(heap != NULL);
    test(heap, global);
    shmem_barrier_all();
    test(global, heap);
    shmem_free(heap);
}

/* The members of parent, last one first, so that a PE number does not mean the same in it as
 * in the world by accident. */
static inline shmem_team_t reversed_team(shmem_team_t parent)
{
    int size = shmem_team_n_pes(parent);
    shmem_team_config_t config;
    shmem_team_t team;
    config.num_contexts = 1;
    EXPECT_EQUAL(shmem_team_split_strided(parent, size - 1, -1, size, &config,
                                          SHMEM_TEAM_NUM_CONTEXTS, &team),
                 0);
    return team;
}

/* Bytes that differ by PE and by place. As an integer they are positive, as a real never NaN. */
static inline unsigned char pattern(int pe, size_t offset)
{
    return (unsigned char)(1 + ((size_t)pe * 7 + offset * 3 + offset / 61) % 61);
}

static inline void fill_pattern(void *bytes, size_t size, int pe)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)bytes)[i] = pattern(pe, i);
}

#endif
