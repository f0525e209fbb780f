#include "memheap/segments.h"

#include "base/machine.h"
#include "memheap/backing.h"
#include "memheap/globals.h"
#include "memheap/neighbours.h"
#include "memheap/numa.h"
#include "memheap/reserve.h"

#define ROUTINE "shmem_init"

static const struct sh_job *space_job;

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

void sh_segments_start(const struct sh_job *job, size_t control_bytes)
{
    space_job = job;
    struct sh_error error;
    if (sh_settings.backend != SH_BACKEND_AUTO && !sh_shm_available(sh_settings.backend, &error))
        sh_die(ROUTINE, "%s", error.text);
    sh_space_make_peers(job->npes);

    create_control(control_bytes);
    sh_globals_start();
    sh_neighbours_start(job);
    sh_space_set_npes(job->npes);
}

void sh_segments_share_globals(void)
{
    sh_neighbours_map(SH_SEGMENT_GLOBALS, sh_space.own[SH_SEGMENT_GLOBALS].size);
    sh_neighbours_map(SH_SEGMENT_MORE_GLOBALS, sh_space.own[SH_SEGMENT_MORE_GLOBALS].size);
}

void sh_segments_stop(void)
{
    sh_space_set_npes(0);
    sh_neighbours_unmap(SH_SEGMENT_GLOBALS);
    sh_neighbours_unmap(SH_SEGMENT_MORE_GLOBALS);
    sh_neighbours_unmap(SH_SEGMENT_CONTROL);
    sh_globals_stop();
    destroy_control();
}

bool sh_segment_is_mapped_on_node(enum sh_segment segment)
{
    for (int i = 0; i < space_job->node_size; i++) {
        if (sh_space.peers[space_job->node_pes[i]].view[segment].size != sh_space.own[segment].size)
            return false;
    }
    return true;
}
