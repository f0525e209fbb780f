#include "memheap/space.h"

#include "base/machine.h"
#include "memheap/backing.h"
#include "memheap/globals.h"
#include "memheap/neighbours.h"
#include "memheap/numa.h"
#include "memheap/reserve.h"

#include <sys/mman.h>
#include <sys/resource.h>

#define ROUTINE "shmem_init"

struct sh_space sh_space;

static const enum sh_segment fixed_segments[] = {SH_SEGMENT_CONTROL, SH_SEGMENT_GLOBALS,
                                                 SH_SEGMENT_MORE_GLOBALS};
enum { FIXED_SEGMENTS = sizeof fixed_segments / sizeof *fixed_segments };

static const struct sh_job *space_job;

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
static void create_peers(int npes)
{
    size_t bytes = sh_round_up((size_t)npes * sizeof(struct sh_peer), sh_page_size());
    if (bytes > peers_bytes && !reserve_peers(bytes))
        sh_die(ROUTINE, "no address space for %d PEs: %m; raise ulimit -v", npes);
    if (bytes < peers_bytes)
        munmap((char *)sh_space.peers + bytes, peers_bytes - bytes);
    peers_bytes = bytes;
    if (mprotect(sh_space.peers, bytes, PROT_READ | PROT_WRITE) != 0)
        sh_die(ROUTINE, "no memory for a table of %d PEs: %m; raise ulimit -d or the commit limit",
               npes);
}

static void create_control(size_t bytes)
{
    size_t size = sh_round_up(sh_max(bytes, 1), sh_page_size());
    struct sh_backing backing = {.extent.size = size};
    struct sh_error error;
    char *base = sh_reserve(size);
    if (!base)
        sh_die(ROUTINE, "no %s of address space for the library: %m; raise ulimit -v",
               sh_size_text(size).text);
    if (!sh_shm_create(&backing.shm, SH_BACKEND_AUTO, SH_HUGE_PAGES_OFF, base, size, &error))
        sh_die(ROUTINE, "no shared memory for the library: %s", error.text);
    sh_numa_claim(base, size);
    if (!sh_shm_secure(&backing.shm, 0, size, &error))
        sh_die(ROUTINE, "no shared memory for the library: %s", error.text);
    sh_space.own[SH_SEGMENT_CONTROL].base = base;
    sh_backing_stage(SH_SEGMENT_CONTROL, &backing);
    sh_backing_commit(SH_SEGMENT_CONTROL);
}

static void destroy_control(void)
{
    const struct sh_view *own = &sh_space.own[SH_SEGMENT_CONTROL];
    sh_shm_destroy(&sh_backing_at(SH_SEGMENT_CONTROL, 0)->shm);
    sh_unreserve(own->base, own->size);
    sh_backing_clear(SH_SEGMENT_CONTROL);
}

void sh_space_start(const struct sh_job *job, size_t control_bytes)
{
    space_job = job;
    struct sh_error error;
    if (sh_settings.backend != SH_BACKEND_AUTO && !sh_shm_available(sh_settings.backend, &error))
        sh_die(ROUTINE, "%s", error.text);
    create_peers(job->npes);

    create_control(control_bytes);
    sh_globals_start(job);
    sh_neighbours_start(job);
    for (size_t i = 0; i < FIXED_SEGMENTS; i++)
        sh_neighbours_map(fixed_segments[i], sh_space.own[fixed_segments[i]].size);
    sh_space.npes = (unsigned)job->npes;
}

void sh_space_stop(void)
{
    sh_space.npes = 0;
    for (size_t i = 0; i < FIXED_SEGMENTS; i++)
        sh_neighbours_unmap(fixed_segments[i]);
    sh_neighbours_stop();
    sh_globals_stop();
    destroy_control();
}

bool sh_space_node_is_mapped(enum sh_segment segment)
{
    for (int i = 0; i < space_job->node_size; i++) {
        if (sh_space.peers[space_job->node_pes[i]].view[segment].size != sh_space.own[segment].size)
            return false;
    }
    return true;
}
