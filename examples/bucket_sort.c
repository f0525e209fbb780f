/* Bucket sort. Each PE owns one range of key values. A sender reserves room in the owner's inbox
 * with one fetch-add and fills it with one put; each owner then sorts what it received.
 *
 *   bucket_sort [KEYS_PER_PE]
 */
#include "example.h"

enum { RANGE = 1 << 16 }; /* key values per PE */

static long received;

static long *private_array(long count)
{
    long *array = calloc((size_t)count, sizeof *array);
    if (array == NULL) {
        perror("bucket_sort");
        shmem_global_exit(EXIT_FAILURE);
    }
    return array;
}

/* A counting sort by key / width - first. Returns where each bin ends in sorted. */
static inline long *sort_into_bins(long *sorted, const long *keys, long count, long width,
                                   long first, long bins)
{
    long *position = private_array(bins + 1);
    for (long i = 0; i < count; i++)
        position[keys[i] / width - first + 1]++;
    for (long bin = 1; bin < bins; bin++)
        position[bin] += position[bin - 1];
    for (long i = 0; i < count; i++)
        sorted[position[keys[i] / width - first]++] = keys[i];
    return position;
}

static void send_keys(long *inbox, long capacity, const long *keys, long count, long *scratch)
{
    int pes = shmem_n_pes();
    long *end = sort_into_bins(scratch, keys, count, RANGE, 0, pes);
    for (int i = 0; i < pes; i++) {
        int pe = (shmem_my_pe() + i) % pes; /* so that not everyone starts with PE 0 */
        long begin = pe == 0 ? 0 : end[pe - 1], length = end[pe] - begin;
        long offset = shmem_long_atomic_fetch_add(&received, length, pe);
        if (offset + length > capacity) {
            fprintf(stderr, "bucket_sort: the inbox of PE %d is full\n", pe);
            shmem_global_exit(EXIT_FAILURE);
        }
        shmem_long_put(inbox + offset, scratch + begin, (size_t)length, pe);
    }
    free(end);
}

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
    long *keys = private_array(count), *sorted = private_array(capacity);
    unsigned long key_limit = (unsigned long)shmem_n_pes() * RANGE;
    for (long i = 0; i < count; i++)
        keys[i] = (long)(random_number((unsigned long)(me * count + i)) % key_limit);
    shmem_barrier_all();

    double start = seconds();
    send_keys(inbox, capacity, keys, count, sorted);
    shmem_barrier_all();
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
