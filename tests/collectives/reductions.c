/* reductions COUNT...: every operation on every representation, in place and out of place. */
#include "expect.h"
#include "random.h"

#include <complex.h>
#include <string.h>

static int me, npes;
static void *source_memory, *dest_memory;

/* Inputs repeat, so that a long reference is cheap. The period is no multiple of a vector. */
enum { PERIOD = 67 };

static uint64_t bits(int pe, size_t index)
{
    return scramble((uint64_t)pe * PERIOD + index + 1);
}

/* Integers use all their bits. The others are small, so that sums and products are exact. */
#define INTEGER(T, pe, i) (T) bits(pe, i)
#define REAL(T, pe, i) (T)((int)(bits(pe, i) % 7) - 3)
#define COMPLEX(T, pe, i) (T)(REAL(float, pe, i) + REAL(float, pe, i + 1) * I)

#define CHECK(T, routine, input, expression)                               \
    do {                                                                   \
        T *source = source_memory, *dest = dest_memory;                    \
        T mine[PERIOD], result[PERIOD];                                    \
        for (size_t i = 0; i < PERIOD; i++) {                              \
            T a = input(T, 0, i);                                          \
            for (int pe = 1; pe < npes; pe++) {                            \
                T b = input(T, pe, i);                                     \
                a = (T)(expression);                                       \
            }                                                              \
            result[i] = a;                                                 \
            mine[i] = input(T, me, i);                                     \
        }                                                                  \
        for (size_t i = 0; i < count; i++)                                 \
            source[i] = mine[i % PERIOD];                                  \
        EXPECT(!routine(SHMEM_TEAM_WORLD, dest, source, count));           \
        EXPECT(!routine(SHMEM_TEAM_WORLD, source, source, count));         \
        for (size_t i = 0; i < count; i++)                                 \
            EXPECT(dest[i] == result[i % PERIOD] && source[i] == dest[i]); \
    } while (0)

#define EXTREMES(T, input)                            \
    CHECK(T, shmem_max_reduce, input, a > b ? a : b); \
    CHECK(T, shmem_min_reduce, input, a < b ? a : b)

#define INTEGERS(T)                                                     \
    static void check_##T(size_t count)                                 \
    {                                                                   \
        EXTREMES(T, INTEGER);                                           \
        CHECK(T, shmem_sum_reduce, INTEGER, (uint64_t)a + (uint64_t)b); \
        CHECK(T, shmem_prod_reduce, INTEGER, (uint64_t)a *(uint64_t)b); \
        CHECK(T, shmem_and_reduce, INTEGER, (a) & (b));                 \
        CHECK(T, shmem_or_reduce, INTEGER, a | b);                      \
        CHECK(T, shmem_xor_reduce, INTEGER, a ^ b);                     \
    }
#define ARITHMETIC(T, input)                  \
    CHECK(T, shmem_sum_reduce, input, a + b); \
    CHECK(T, shmem_prod_reduce, input, (a) * (b))

INTEGERS(int8_t)
INTEGERS(int16_t)
INTEGERS(int32_t)
INTEGERS(int64_t)
INTEGERS(uint8_t)
INTEGERS(uint16_t)
INTEGERS(uint32_t)
INTEGERS(uint64_t)

static void check_floating(size_t count)
{
    EXTREMES(float, REAL);
    EXTREMES(double, REAL);
    EXTREMES(long double, REAL);
    ARITHMETIC(float, REAL);
    ARITHMETIC(double, REAL);
    ARITHMETIC(long double, REAL);
    ARITHMETIC(float complex, COMPLEX);
    ARITHMETIC(double complex, COMPLEX);
}

int main(int argc, char **argv)
{
    void (*const checks[])(size_t) = {check_int8_t,   check_int16_t,  check_int32_t,
                                      check_int64_t,  check_uint8_t,  check_uint16_t,
                                      check_uint32_t, check_uint64_t, check_floating};
    EXPECT(argc > 1);
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    for (int i = 1; i < argc; i++) {
        size_t count = strtoul(argv[i], NULL, 10);
        source_memory = shmem_malloc(count * sizeof(long double));
        dest_memory = shmem_malloc(count * sizeof(long double));
        for (size_t j = 0; j < sizeof checks / sizeof *checks; j++)
            checks[j](count);
        shmem_free(dest_memory);
        shmem_free(source_memory);
    }
    shmem_finalize();
    return 0;
}
