/* Allocates and fills blocks until one is refused, and then goes on using the heap. */
#include "expect.h"

#include <string.h>

#define BLOCK ((size_t)2 << 20)
#define MOST_BLOCKS 64

int main(void)
{
    shmem_init();
    int right = (shmem_my_pe() + 1) % shmem_n_pes(), count = 0;
    char *blocks[MOST_BLOCKS];
    while ((blocks[count] = shmem_malloc(BLOCK))) {
        memset(blocks[count], count + 1, BLOCK);
        EXPECT(++count < MOST_BLOCKS);
    }
    EXPECT(count > 0);
    for (int i = 0; i < count; i++)
        EXPECT_EQUAL(shmem_char_g(blocks[i] + BLOCK - 1, right), i + 1);
    shmem_free(blocks[0]);
    char *again = shmem_calloc(1, BLOCK);
    EXPECT(again);
    EXPECT_EQUAL(shmem_char_g(again + BLOCK - 1, right), 0);
    shmem_finalize();
    return 0;
}
