/* Bucket sort. Each PE owns one range of key values. All send each owner its keys in one exchange,
 * and each owner then sorts what it received.
 *
 *   bucket_sort [KEYS_PER_PE]
 *
 * With -DSTANDARD_OPENSHMEM the exchange is written by hand, for any OpenSHMEM library.
 */
#include "example.h"

#ifndef STANDARD_OPENSHMEM
#include <shmemx.h>
#endif

enum { RANGE = 1 << 16 }; /* key values per PE */

/* A counting sort by key / width - first. Returns where each bin ends in sorted. */
static inline long *sort_into_bins(long *sorted, const long *keys, long count, long width,
                                   long first, long bins)
{
    long *position = private_array(bins + 1, sizeof *position);
    for (long i = 0; i < count; i++)
        position[keys[i] / width - first + 1]++;
    for (long bin = 1; bin < bins; bin++)
        position[bin] += position[bin - 1];
    for (long i = 0; i < count; i++)
        sorted[position[keys[i] / width - first]++] = keys[i];
    return position;
}

#ifndef STANDARD_OPENSHMEM
/* The keys are in the order of their owners, and end[pe] is where those of each end. Returns how
 * many this PE has received. */
static long exchange_keys(long *inbox, long capacity, const long *keys, const long *end)
{
    int pes = shmem_n_pes();
    size_t *bytes = private_array(pes, sizeof *bytes), received = 0;
    for (int pe = 0; pe < pes; pe++)
        bytes[pe] = (size_t)(end[pe] - (pe == 0 ? 0 : end[pe - 1])) * sizeof *keys;
    size_t room = (size_t)capacity * sizeof *inbox;
    if (shmemx_alltoallvmem(SHMEM_TEAM_WORLD, inbox, room, bytes, keys, bytes) != 0)
        give_up("an inbox is full:", "the keys are too unevenly spread");
    for (int pe = 0; pe < pes; pe++)
        received += bytes[pe];
    free(bytes);
    return (long)(received / sizeof *inbox);
}
#else
/* A sender reserves room in the owner's inbox with one fetch-add, and fills it with one put. */
static long exchange_keys(long *inbox, long capacity, const long *keys, const long *end)
{
    static long received;
    int pes = shmem_n_pes();
    for (int i = 0; i < pes; i++) {
        int pe = (shmem_my_pe() + i) % pes; /* so that not everyone starts with PE 0 */
        long begin = pe == 0 ? 0 : end[pe - 1], length = end[pe] - begin;
        long offset = shmem_long_atomic_fetch_add(&received, length, pe);
        if (offset + length > capacity) {
            fprintf(stderr, "bucket_sort: the inbox of PE %d is full\n", pe);
            shmem_global_exit(EXIT_FAILURE);
        }
        shmem_long_put(inbox + offset, keys + begin, (size_t)length, pe);
    }
    shmem_barrier_all();
    return received;
}
#endif

/* The same for any order of the same keys. */
static unsigned long checksum(const long *keys, long count)
{
    unsigned long sum = 0;
    for (long i = 0; i < count; i++)
        sum += random_number((unsigned long)keys[i]);
    return sum;
}

int main(int argc, char **argv)
{
    shmem_init();
    long me = shmem_my_pe();
    long count = size_argument(argc, argv, 1, 100000);
    long capacity = count + count / 8 + 1024; /* uniform keys spread far more evenly than this */
    long *inbox = symmetric_array(capacity, sizeof *inbox);
    long *keys = private_array(count, sizeof *keys);
    long *sorted = private_array(capacity, sizeof *sorted);
    unsigned long key_limit = (unsigned long)shmem_n_pes() * RANGE;
    for (long i = 0; i < count; i++)
        keys[i] = (long)(random_number((unsigned long)(me * count + i)) % key_limit);
    shmem_barrier_all();

    double start = seconds();
    long *end = sort_into_bins(sorted, keys, count, RANGE, 0, shmem_n_pes());
    long received = exchange_keys(inbox, capacity, sorted, end);
    free(end);
    free(sort_into_bins(sorted, inbox, received, 1, me * RANGE, RANGE));
    shmem_barrier_all();
    double elapsed = seconds() - start;

    unsigned long errors = sum_over_pes(checksum(keys, count) - checksum(sorted, received)) != 0;
    for (long i = 0; i < received; i++)
        errors += sorted[i] / RANGE != me || (i > 0 && sorted[i - 1] > sorted[i]);

    free(sorted);
    free(keys);
    shmem_free(inbox);
    return finish("bucket sort", elapsed, errors);
}
