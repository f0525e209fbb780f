#include "memheap/space.h"

#include "base/diag.h"
#include "base/machine.h"

#include <sys/mman.h>
#include <sys/resource.h>

struct sh_space sh_space;

/* Compiled programs take the table's address for a constant, so it is chosen at load, before the
 * job's size is known. Inaccessible pages cost no memory, even under strict overcommit. */
enum { MOST_RESERVED_PEERS = 1 << 22, ADDRESS_LIMIT_PER_RESERVED_BYTE = 256 };
static size_t peers_bytes;

static bool reserve_peers(size_t bytes)
{
    bytes = sh_round_up(bytes, sh_page_size());
    void *table = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED)
        return false;
    madvise(table, bytes, MADV_NOHUGEPAGE); /* only a node's rows are ever written */
    sh_space.peers = table;
    peers_bytes = bytes;
    return true;
}

/* Before the constructor of runtime/inline_map.c, which publishes the address. */
__attribute__((constructor(101))) static void reserve_peers_at_load(void)
{
    struct rlimit limit;
    if (!sh_space.peers && getrlimit(RLIMIT_AS, &limit) == 0)
        reserve_peers(sh_min(MOST_RESERVED_PEERS * sizeof(struct sh_peer),
                             limit.rlim_cur / ADDRESS_LIMIT_PER_RESERVED_BYTE));
}

/* Cuts the reservation to size. One that is too small is replaced, at another address. */
void sh_space_make_peers(int npes)
{
    size_t bytes = sh_round_up((size_t)npes * sizeof(struct sh_peer), sh_page_size());
    if (bytes > peers_bytes && !reserve_peers(bytes))
        sh_die("shmem_init", "no address space for %d PEs: %m; raise ulimit -v", npes);
    if (bytes < peers_bytes)
        munmap((char *)sh_space.peers + bytes, peers_bytes - bytes);
    peers_bytes = bytes;
    if (mprotect(sh_space.peers, bytes, PROT_READ | PROT_WRITE) != 0)
        sh_die("shmem_init",
               "no memory for a table of %d PEs: %m; raise ulimit -d or the commit limit", npes);
}

SH_UNORDERED_STORES static void set_copying_npes(unsigned npes)
{
    sh_space.copying_npes = npes;
}

void sh_space_note_device(bool is_used)
{
    set_copying_npes(is_used ? 0 : sh_space.npes);
    atomic_store(&sh_space.uses_device, is_used);
}

void sh_space_set_npes(int npes)
{
    sh_space.npes = (unsigned)npes;
    sh_space_note_device(false);
}
