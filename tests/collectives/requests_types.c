/* Every non-blocking routine of every type, by its name and by its generic form, gives what the
 * blocking one does. It is C++ too. */
#include "../conformance/types.h"
#include "expect.h"

#include <shmemx.h>
#include <string.h>

enum { COUNT = 3, MOST_PES = 4, LENGTH = COUNT * MOST_PES };

static long double source[LENGTH], expected[LENGTH], named[LENGTH], generic[LENGTH];
static shmemx_req_h requests[2];

/* Not as bytes, since long double has padding. */
#define HELPERS(name, T)                                                                  \
    static void prepare_##name(void)                                                      \
    {                                                                                     \
        memset(expected, 0, sizeof expected);                                             \
        memset(named, 0, sizeof named);                                                   \
        memset(generic, 0, sizeof generic);                                               \
        for (int i = 0; i < LENGTH; i++)                                                  \
            ((T *)source)[i] = (T)((3 * shmem_my_pe() + i) % 7 - 2);                      \
    }                                                                                     \
    static void compare_##name(void)                                                      \
    {                                                                                     \
        EXPECT(shmemx_req_wait(&requests[1]) == 0 && shmemx_req_wait(&requests[0]) == 0); \
        for (int i = 0; i < LENGTH; i++) {                                                \
            EXPECT(((T *)named)[i] == ((T *)expected)[i]);                                \
            EXPECT(((T *)generic)[i] == ((T *)expected)[i]);                              \
        }                                                                                 \
    }
RMA_TYPES(HELPERS)
COMPLEX_TYPES(HELPERS)

#define TRY(name, T, routine, ...)                                                                 \
    prepare_##name();                                                                              \
    shmem_##name##_##routine(SHMEM_TEAM_WORLD, (T *)expected, (T *)source, __VA_ARGS__);           \
    shmemx_##name##_##routine##_nb(SHMEM_TEAM_WORLD, (T *)named, (T *)source, __VA_ARGS__,         \
                                   &requests[0]);                                                  \
    shmemx_##routine##_nb(SHMEM_TEAM_WORLD, (T *)generic, (T *)source, __VA_ARGS__, &requests[1]); \
    compare_##name();

#define MOVING(name, T) TRY(name, T, broadcast, COUNT, 1) TRY(name, T, alltoall, COUNT)
#define ORDER(name, T) TRY(name, T, max_reduce, COUNT) TRY(name, T, min_reduce, COUNT)
#define ARITHMETIC(name, T) TRY(name, T, sum_reduce, COUNT) TRY(name, T, prod_reduce, COUNT)
#define BITWISE(name, T) \
    TRY(name, T, and_reduce, COUNT) TRY(name, T, or_reduce, COUNT) TRY(name, T, xor_reduce, COUNT)

int main(void)
{
    shmem_init();
    EXPECT(shmem_n_pes() <= MOST_PES);
    RMA_TYPES(MOVING)
    RMA_TYPES(ORDER)
    RMA_TYPES(ARITHMETIC)
    COMPLEX_TYPES(ARITHMETIC)
    BITWISE_REDUCE_TYPES(BITWISE)

    prepare_char();
    shmem_broadcastmem(SHMEM_TEAM_WORLD, expected, source, COUNT, 1);
    shmemx_broadcastmem_nb(SHMEM_TEAM_WORLD, named, source, COUNT, 1, &requests[0]);
    shmemx_broadcastmem_nb(SHMEM_TEAM_WORLD, generic, source, COUNT, 1, &requests[1]);
    compare_char();
    shmem_alltoallmem(SHMEM_TEAM_WORLD, expected, source, COUNT);
    shmemx_alltoallmem_nb(SHMEM_TEAM_WORLD, named, source, COUNT, &requests[0]);
    shmemx_alltoallmem_nb(SHMEM_TEAM_WORLD, generic, source, COUNT, &requests[1]);
    compare_char();
    shmem_finalize();
    return 0;
}
