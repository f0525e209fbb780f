/* Counts how often each run of K bases occurs in some DNA reads, in a hash table that is spread
 * over all PEs. Each probe waits for its answer, and shmemx_forall overlaps the waits.
 *
 *   kmer_count [READS_PER_PE]
 */
#include "example.h"

#include <shmemx.h>

enum { K = 21, READ_LENGTH = 64, KMERS_PER_READ = READ_LENGTH - K + 1, COVERAGE = 8 };

struct entry {
    unsigned long kmer; /* 0 while the entry is free */
    unsigned long count;
};

struct counter {
    unsigned char *reads; /* this PE's, with bases from 0 to 3 */
    struct entry *table;
    unsigned long entries; /* on each PE */
};

/* Two bits for each base, after a leading 1. */
static unsigned long nth_kmer(const struct counter *counter, size_t n)
{
    const unsigned char *bases = &counter->reads[n / KMERS_PER_READ * READ_LENGTH];
    unsigned long kmer = 1;
    for (size_t i = 0; i < K; i++)
        kmer = kmer << 2 | bases[n % KMERS_PER_READ + i];
    return kmer;
}

static int owner_of(unsigned long kmer)
{
    return (int)(random_number(~kmer) % (unsigned long)shmem_n_pes());
}

static struct entry *nth_probe(const struct counter *counter, unsigned long kmer, unsigned long n)
{
    return &counter->table[(random_number(kmer) + n) % counter->entries];
}

/* The body of the loop, written as it would be in a plain one. */
static void count_kmer(size_t n, void *argument)
{
    const struct counter *counter = argument;
    unsigned long kmer = nth_kmer(counter, n);
    int pe = owner_of(kmer);
    for (unsigned long probe = 0; probe < counter->entries; probe++) {
        struct entry *entry = nth_probe(counter, kmer, probe);
        unsigned long found = shmem_ulong_atomic_compare_swap(&entry->kmer, 0, kmer, pe);
        if (found == 0 || found == kmer) {
            shmem_ulong_atomic_add(&entry->count, 1, pe);
            return;
        }
    }
    fprintf(stderr, "kmer_count: the table of PE %d is full\n", pe);
    shmem_global_exit(EXIT_FAILURE);
}

/* Reads start at random places of a random genome, and so overlap. */
static unsigned char *sequence(long reads, unsigned long genome_length)
{
    unsigned char *bases = private_array(reads, READ_LENGTH);
    for (long read = 0; read < reads; read++) {
        unsigned long start = random_number(~(unsigned long)(shmem_my_pe() * reads + read));
        for (long i = 0; i < READ_LENGTH; i++)
            bases[read * READ_LENGTH + i] =
                random_number(start % genome_length + (unsigned long)i) % 4;
    }
    return bases;
}

/* Whether a search for the entry's k-mer ends at this entry, so that there is no other for it. */
static int is_found(const struct counter *counter, const struct entry *entry)
{
    unsigned long kmer = entry->kmer, probe = 0;
    while (nth_probe(counter, kmer, probe)->kmer != kmer && nth_probe(counter, kmer, probe)->kmer)
        probe++;
    return owner_of(kmer) == shmem_my_pe() && nth_probe(counter, kmer, probe) == entry;
}

/* Each k-mer has a random weight, so a wrong count leaves reads and table out of balance. */
static unsigned long count_errors(const struct counter *counter, size_t kmers)
{
    unsigned long errors = 0, balance = 0;
    for (size_t n = 0; n < kmers; n++)
        balance += random_number(nth_kmer(counter, n));
    for (unsigned long i = 0; i < counter->entries; i++) {
        const struct entry *entry = &counter->table[i];
        balance -= entry->count * random_number(entry->kmer);
        errors += entry->kmer != 0 && !is_found(counter, entry);
    }
    return errors + (sum_over_pes(balance) != 0);
}

int main(int argc, char **argv)
{
    shmem_init();
    long reads = size_argument(argc, argv, 1, 500);
    long genome_share = reads * READ_LENGTH / COVERAGE, entries = 2 * genome_share + 256;
    struct counter counter = {sequence(reads, (unsigned long)(genome_share * shmem_n_pes())),
                              symmetric_array(entries, sizeof(struct entry)),
                              (unsigned long)entries};
    size_t kmers = (size_t)reads * KMERS_PER_READ;

    double start = shmemx_wtime();
    shmemx_forall(kmers, count_kmer, &counter);
    shmem_barrier_all();
    double elapsed = shmemx_wtime() - start;

    unsigned long errors = count_errors(&counter, kmers);
    shmem_free(counter.table);
    free(counter.reads);
    return finish("k-mer count", elapsed, errors);
}
