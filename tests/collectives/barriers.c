/* barriers ROUNDS: syncs alternate on overlapping teams and sets, and nobody leaves one early. */
#include "expect.h"

enum { GROUPS = 6 };

static long arrivals[GROUPS], mail[2];
static long psync[SHMEM_BARRIER_SYNC_SIZE];

static shmem_team_t split(shmem_team_t parent, int start, int stride, int size)
{
    shmem_team_t team;
    EXPECT(!shmem_team_split_strided(parent, start, stride, size, NULL, 0, &team));
    return team;
}

static void sync_team(shmem_team_t team, long *arrived, long round)
{
    int size = shmem_team_n_pes(team);
    if (size < 0)
        return;
    if (round % 8 == 0 && round / 8 % size == shmem_team_my_pe(team))
        usleep(300);
    shmem_atomic_set(arrived, round, shmem_my_pe());
    shmem_quiet();
    EXPECT(!shmem_team_sync(team));
    for (int i = 0; i < size; i++)
        EXPECT(shmem_atomic_fetch(arrived, shmem_team_translate_pe(team, i, SHMEM_TEAM_WORLD)) >=
               round);
}

/* A barrier also completes puts. One pSync serves back to back. */
static void pass_mail(long round)
{
    int npes = shmem_n_pes();
    shmem_put_nbi(&mail[round % 2], &round, 1, (int)((shmem_my_pe() + round) % npes));
    if (round % 4 < 2)
        shmem_barrier_all();
    else
        shmem_barrier(0, 0, npes, psync);
    EXPECT_EQUAL(mail[round % 2], round);
}

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 2);
    shmem_init();
    int npes = shmem_n_pes();
    EXPECT(npes > 1);
    shmem_team_t teams[GROUPS] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED};
    teams[2] = split(SHMEM_TEAM_WORLD, 0, 1, npes - 1);
    teams[3] = split(SHMEM_TEAM_WORLD, npes - 1, -1, npes - 1);
    teams[4] = split(SHMEM_TEAM_WORLD, 1, 2, npes / 2);
    int neighbours = shmem_team_n_pes(SHMEM_TEAM_SHARED);
    teams[5] = split(SHMEM_TEAM_SHARED, neighbours - 1, -1, neighbours);
    EXPECT_EQUAL(shmem_team_translate_pe(teams[5], 0, SHMEM_TEAM_SHARED), neighbours - 1);
    for (long round = 1; round <= strtol(argv[1], NULL, 10); round++) {
        for (int i = 0; i < GROUPS; i++)
            sync_team(teams[i], &arrivals[i], round);
        pass_mail(round);
    }
    shmem_finalize();
    return 0;
}
