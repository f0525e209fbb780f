#include "runtime/announce.h"

#include <shmem.h>

void sh_announce_slowly(const void *dest, size_t bytes, int pe)
{
    struct sh_place place;
    if (sh_locate(dest, 1, &place))
        sh_wake_watcher(pe, sh_numbers_of(place, bytes));
}

/* The whole of the widest word, since the program may watch any part of it. */
uint64_t sh_announce_fetched_slowly(const void *word, uint64_t fetched, int pe)
{
    sh_announce_slowly(word, sizeof fetched, pe);
    return fetched;
}

void shmem_symheap_announce(const void *dest, size_t bytes, int pe)
    __attribute__((alias("sh_announce_slowly")));
