/* Random access (GUPS): every PE adds to random words of a table that is spread over all PEs.
 *
 *   gups [WORDS_PER_PE [UPDATES_PER_PE]]
 */
#include "example.h"

struct update {
    unsigned long word; /* in the whole table */
    unsigned long amount;
};

static struct update nth_update(unsigned long n, unsigned long table_words)
{
    unsigned long random = random_number(n);
    return (struct update){.word = random % table_words, .amount = random | 1};
}

int main(int argc, char **argv)
{
    shmem_init();
    unsigned long me = (unsigned long)shmem_my_pe();
    unsigned long words = (unsigned long)size_argument(argc, argv, 1, 65536);
    unsigned long updates = (unsigned long)size_argument(argc, argv, 2, 20000);
    unsigned long table_words = words * (unsigned long)shmem_n_pes();
    unsigned long *table = symmetric_array((long)words, sizeof *table);

    double start = seconds();
    for (unsigned long i = 0; i < updates; i++) {
        struct update update = nth_update(me * updates + i, table_words);
        shmem_ulong_atomic_add(&table[update.word % words], update.amount,
                               (int)(update.word / words));
    }
    shmem_barrier_all();
    double elapsed = seconds() - start;

    /* Each word has a random weight, so an update that is lost, repeated or misplaced leaves
     * what was sent and what arrived out of balance. */
    unsigned long balance = 0;
    for (unsigned long i = 0; i < updates; i++) {
        struct update update = nth_update(me * updates + i, table_words);
        balance += update.amount * random_number(update.word);
    }
    for (unsigned long i = 0; i < words; i++)
        balance -= table[i] * random_number(me * words + i);

    shmem_free(table);
    return finish("random updates", elapsed, sum_over_pes(balance) != 0);
}
