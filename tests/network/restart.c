/* Each init makes new endpoints and keys. The last one is left for the exit to end. */
#include "scenario.h"

enum { CYCLES = 3, WORDS = 1 << 16 };

int main(void)
{
    static long source[WORDS];
    for (long cycle = 0; cycle < CYCLES; cycle++) {
        if (cycle)
            shmem_finalize();
        shmem_init();
        me = shmem_my_pe();
        npes = shmem_n_pes();
        long *words = shmem_malloc(sizeof source);
        for (int step = 1; step < npes; step++) {
            fill(source, WORDS, 100 * cycle + me);
            shmem_long_put(words, source, WORDS, (me + step) % npes);
            shmem_barrier_all();
            expect_filled(words, WORDS, 100 * cycle + (me + npes - step) % npes);
            shmem_barrier_all();
        }
    }
    return 0;
}
