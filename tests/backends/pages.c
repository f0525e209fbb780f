/* Prints the kind of pages that each PE really got under a block, and through which it reaches its
 * neighbour's: "own pool, neighbour pool". */
#include "expect.h"
#include "smaps.h"

#include <shmemx.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define SIZE (8 * HUGE_PAGE)

static const char *kind_of(const char *block)
{
    struct smaps mapping = smaps_of(block, SIZE);
    if (mapping.pooled >= SIZE)
        return "pool";
    if (mapping.transparent >= SIZE)
        return "transparent";
    return mapping.pooled || mapping.transparent ? "partly-huge" : "small";
}

/* Transparent huge pages come some time after the touch, so the argument says if they are due. */
int main(int argc, char **argv)
{
    bool awaits_huge = argc > 1 && strcmp(argv[1], "transparent") == 0;
    shmem_init();
    int me = shmem_my_pe(), right = (me + 1) % shmem_n_pes();
    char *block = shmem_align(HUGE_PAGE, SIZE);
    EXPECT(block);
    memset(block, me + 1, SIZE);
    while (awaits_huge && smaps_of(block, SIZE).pooled + smaps_of(block, SIZE).transparent < SIZE)
        usleep(2000);
    static char *address;
    address = block;
    shmem_barrier_all();

    EXPECT(*(char **)shmem_ptr(&address, right) == block);
    const char *theirs = shmem_ptr(block, right);
    for (size_t i = 0; i < SIZE; i += 4096)
        EXPECT_EQUAL(theirs[i], right + 1);
    shmemx_heap_info_t info;
    shmemx_heap_info(&info);
    if (info.page_size == HUGE_PAGE)
        EXPECT(strcmp(kind_of(block), "pool") == 0);
    printf("own %s, neighbour %s\n", kind_of(block), kind_of(theirs));
    shmem_finalize();
    return 0;
}
