/* Inline routines in the same loop as shmem_init, from which a compiler may hoist their loads. */
#include <shmem.h>

/* Nothing here is called but the library, and the PE is known early, or nothing is hoisted. */
int main(int argc, char **argv)
{
    (void)argv;
    int target = argc - 1, rounds = argc + 2, wrong = 0;
    for (int round = 1; round <= rounds; round++) {
        shmem_init();
        long *words = shmem_calloc(2, sizeof *words);
        shmem_long_p(&words[0], round, target);
        shmem_long_atomic_fetch_inc(&words[1], target);
        shmem_barrier_all();
        wrong |= shmem_long_g(&words[0], target) != round;
        wrong |= shmem_long_g(&words[1], target) != shmem_n_pes();
        shmem_finalize();
    }
    return wrong;
}
