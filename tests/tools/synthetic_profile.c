/* synthetic_profile NPES FILE: writes the profile of a made-up job, to try the page at any size.
 * Each PE puts to its neighbours in a grid 40 wide and updates every PE; a third of the way
 * along, one PE is slow and is read by all. */
#include "tools/profile/data.h"

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 40, HALOS = 100, HALO_BYTES = 65536, UPDATES = 4, MS = 1000000 };

static struct sh_transfer_counts traffic(int from, int to, int slow)
{
    int distance = abs(from - to);
    uint64_t puts = distance == 1 || distance == WIDTH ? HALOS : 0, gets = to == slow ? HALOS : 0;
    return (struct sh_transfer_counts){{puts, gets, UPDATES},
                                       {puts * HALO_BYTES, gets * 1024, UPDATES * 8}};
}

static struct sh_pe_profile *make_pe(int pe, int npes)
{
    int slow = npes / 3;
    struct sh_pe_profile head = {.recorded_ns = 900 * MS,
                                 .peak_heap_bytes = 1 << 30,
                                 .site_count = 1,
                                 .target_count = (uint64_t)npes};
    struct sh_pe_profile *profile = sh_alloc(1, sh_profile_bytes(&head));
    *profile = head;
    snprintf(profile->host, sizeof profile->host, "node%d", pe / WIDTH);
    profile->ns[SH_IN_COLLECTIVES] = (uint64_t)(pe == slow ? 5 : 300 + pe % WIDTH) * MS;
    *sh_profile_sites(profile) = (struct sh_site_profile){.routine = "shmem_barrier_all",
                                                          .site = "grid.c:88",
                                                          .calls = HALOS,
                                                          .ns = profile->ns[SH_IN_COLLECTIVES]};
    for (int to = 0; to < npes; to++) {
        struct sh_transfer_counts sent = traffic(pe, to, slow);
        sh_profile_targets(profile)[to] =
            (struct sh_target_profile){.pe = (uint64_t)to, .traffic = sent};
        profile->sizes[17][SH_PUTS] += sent.operations[SH_PUTS];
        profile->sizes[11][SH_GETS] += sent.operations[SH_GETS];
        profile->sizes[4][SH_ATOMICS] += sent.operations[SH_ATOMICS];
    }
    return profile;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        sh_die(NULL, "usage: synthetic_profile NPES FILE");
    struct sh_job_profile job = {
        .command = "grid", .command_bytes = sizeof "grid", .npes = (int)strtol(argv[1], NULL, 10)};
    job.pes = sh_alloc((size_t)job.npes, sizeof(struct sh_pe_profile *));
    for (int pe = 0; pe < job.npes; pe++)
        job.pes[pe] = make_pe(pe, job.npes);
    struct sh_error error;
    if (!sh_profile_write(&job, argv[2], &error))
        sh_die(NULL, "%s", error.text);
    for (int pe = 0; pe < job.npes; pe++)
        free(job.pes[pe]);
    free(job.pes);
    return 0;
}
