#define SHMEM_SYMHEAP_SET_ONCE /* which happens here */

#include "runtime/inline_map.h"

#include "base/diag.h"
#include "base/sleepers.h"
#include "base/wait.h"
#include "memheap/space.h"
#include "runtime/state.h"

#include <shmem.h>

_Static_assert(sizeof(struct sh_peer) == sizeof *shmem_symheap_views &&
                   sizeof(struct sh_view) == sizeof(struct shmem_symheap_view) &&
                   offsetof(struct sh_view, base) == offsetof(struct shmem_symheap_view, __base) &&
                   SH_SEGMENT_HEAP == 0 && SH_SEGMENT_GLOBALS == 1 && SH_WATCHES == 2,
               "compiled programs depend on the layout in symheap/inline.h");

struct shmem_symheap_table shmem_symheap_map;
struct shmem_symheap_store_table shmem_symheap_stores;
const struct shmem_symheap_view (*shmem_symheap_views)[SH_SEGMENT_COUNT];

/* The only write, and before any code of the program's, which reads the pointer as a constant. */
__attribute__((constructor(102))) static void publish_views(void)
{
    shmem_symheap_views = (const void *)sh_space.peers;
}

void sh_inline_map_open(void)
{
    if ((const void *)shmem_symheap_views != sh_space.peers) {
        sh_debug("no room for %u PEs was reserved when the library was loaded, so no routine runs "
                 "inline; raise ulimit -v",
                 sh_space.npes);
        return;
    }
    shmem_symheap_stores =
        (struct shmem_symheap_store_table){.__npes = sh_space.npes, .__sleepers = sh_sleepers};
    shmem_symheap_map = (struct shmem_symheap_table){
        .__npes = sh_wait_follows_reads ? 0 : sh_space.npes, /* only the library can see polling */
        .__nothing_pending = !sh_state.networked,
        .__own = {sh_space.own[SH_SEGMENT_HEAP].base, sh_space.own[SH_SEGMENT_GLOBALS].base}};
}

void sh_inline_map_close(void)
{
    shmem_symheap_map.__npes = shmem_symheap_stores.__npes = 0;
    shmem_symheap_map.__nothing_pending = false;
}

SH_UNORDERED_STORES void sh_inline_map_follow_reads(void)
{
    shmem_symheap_map.__npes = sh_wait_follows_reads ? 0 : shmem_symheap_stores.__npes;
}

void sh_inline_map_note_pending(bool is_possible)
{
    /* Release: a quiet that skips the queue must come after the queue's last updates. */
    __atomic_store_n(&shmem_symheap_map.__nothing_pending,
                     shmem_symheap_stores.__npes && !sh_state.networked && !is_possible,
                     __ATOMIC_RELEASE);
}
