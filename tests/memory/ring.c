/* ring [MIB]: reaches every kind of symmetric object on the next PE, fills a block of that size
 * there, and prints whether heap and globals were mapped. */
#include "memory.h"

long initialised = 7;
long zeroed;
#ifndef GLOBAL_MIB
#define GLOBAL_MIB 1
#endif
static char large_global[GLOBAL_MIB * MIB];

static void fill_on_next_pe(char *target, size_t size)
{
    size_t piece = size < 8 * MIB ? size : 8 * MIB;
    char *source = malloc(piece);
    EXPECT(source);
    memset(source, shmem_my_pe() + 1, piece);
    for (size_t done = 0; done < size; done += piece)
        shmem_putmem(target + done, source, size - done < piece ? size - done : piece, next_pe());
    free(source);
    shmem_barrier_all();
    EXPECT(all_bytes_are(target, size, previous_pe() + 1));
}

static const char *path_to_all(long *word)
{
    *word = shmem_my_pe();
    shmem_barrier_all();
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        const long *mapped = shmem_ptr(word, pe);
        if (!mapped)
            return "network";
        EXPECT_EQUAL(*mapped, pe);
    }
    return "direct";
}

int main(int argc, char **argv)
{
    static long function_static;
    shmem_init();
    EXPECT_EQUAL(shmem_long_g(&initialised, next_pe()), 7);
    expect_reachable(&initialised);
    expect_reachable(&zeroed);
    expect_reachable(&function_static);

    size_t size = argc > 1 ? number(argv[1]) * MIB : 4096;
    char *block = shmem_malloc(size);
    expect_usable(block, size);
    fill_on_next_pe(block, size);
    fill_on_next_pe(large_global, size < sizeof large_global ? size : sizeof large_global);

    shmem_barrier_all();
    const char *heap = path_to_all((long *)block), *globals = path_to_all(&zeroed);
    printf("PE %d: heap %s, globals %s, base %p\n", shmem_my_pe(), heap, globals, heap_info().base);
    shmem_free(block);
    shmem_finalize();
    return 0;
}
