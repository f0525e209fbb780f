#include "runtime/announce.h"

#include <shmem.h>

enum { STREAM_STORES = 1024 };

/* Each store to a sleeper pays for this call, so a stream of them wakes it to poll meanwhile. On a
 * crowded host that pays only for a stream to one PE. */
static void note_unwatched_store(int pe)
{
    static _Thread_local struct {
        int pe;
        unsigned stores;
    } stream __attribute__((tls_model("initial-exec")));
    if (pe != stream.pe && sh_wait_is_crowded())
        stream.stores = 0;
    stream.pe = pe;
    if (++stream.stores % STREAM_STORES == 0)
        sh_wake_sleeper(pe);
}

void sh_announce_slowly(const void *dest, size_t bytes, int pe)
{
    struct sh_place place;
    if (sh_locate(dest, 1, &place) && !sh_wake_watcher(pe, sh_numbers_of(place, bytes)))
        note_unwatched_store(pe);
}

/* The whole of the widest word, since the program may watch any part of it. */
uint64_t sh_announce_fetched_slowly(const void *word, uint64_t fetched, int pe)
{
    sh_announce_slowly(word, sizeof fetched, pe);
    return fetched;
}

uint64_t sh_after_change_in_iteration(const void *word, const void *mapped, uint64_t fetched,
                                      int pe)
{
    sh_announce(word, sizeof fetched, pe);
    return sh_polling_after_read(mapped, fetched);
}

void shmem_symheap_announce(const void *dest, size_t bytes, int pe)
    __attribute__((alias("sh_announce_slowly")));
