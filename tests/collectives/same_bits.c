/* Sums that round differently in every order. Each PE prints a hash of all the bits it got. */
#include "expect.h"
#include "random.h"

#include <inttypes.h>
#include <string.h>

enum { MOST = 20000 };
static double source[MOST], dest[MOST];

int main(void)
{
    shmem_init();
    uint64_t state = (uint64_t)shmem_my_pe() << 32, hash = 0;
    for (int i = 0; i < MOST; i++)
        source[i] = (draw(&state, 2001) - 1000) / 7.0 * (1 << draw(&state, 30));
    for (size_t count = 1; count <= MOST; count *= 5) {
        /* The order of arrival changes from run to run. */
        usleep((useconds_t)(scramble((uint64_t)getpid() + count) % 1000));
        EXPECT(!shmem_double_sum_reduce(SHMEM_TEAM_WORLD, dest, source, count));
        for (size_t i = 0; i < count; i++) {
            uint64_t word;
            memcpy(&word, &dest[i], sizeof word);
            hash = scramble(hash + word);
        }
    }
    printf("%016" PRIx64 "\n", hash);
    shmem_finalize();
    return 0;
}
