/* Broadcasts large enough to be shared out, at odd sizes and places, from every root. */
#include "expect.h"

#include <string.h>

enum { SHARE = 128 * 1024, UNTOUCHED = 255 };

static unsigned char pattern(size_t index, int pe)
{
    return (unsigned char)((index + (size_t)pe) % 251);
}

static void broadcast(unsigned char *dest, unsigned char *source, size_t bytes, int root)
{
    memset(dest - 1, UNTOUCHED, bytes + 2);
    for (size_t i = 0; i < bytes; i++)
        source[i] = pattern(i, shmem_my_pe());
    shmem_barrier_all();
    EXPECT_EQUAL(shmem_broadcastmem(SHMEM_TEAM_WORLD, dest, source, bytes, root), 0);
    for (size_t i = 0; i < bytes; i++)
        EXPECT_EQUAL(dest[i], pattern(i, root));
    EXPECT_EQUAL(dest[-1], UNTOUCHED);
    EXPECT_EQUAL(dest[bytes], UNTOUCHED);
}

int main(void)
{
    shmem_init();
    size_t least = SHARE * (size_t)shmem_n_pes();
    unsigned char *dest = shmem_align(4096, 2 * least), *source = shmem_align(4096, 2 * least);
    EXPECT(dest && source);
    for (int root = 0; root < shmem_n_pes(); root++) {
        size_t bytes = least + 1 + 4099 * (size_t)root;
        broadcast(dest + 1 + root, source, bytes, root);
        broadcast(dest + 64, dest + 64, bytes, root);
    }
    shmem_finalize();
    return 0;
}
