/* Teams run out cleanly and come back; active sets never run out. */
#include "expect.h"

enum { PROMISED = 256, PLENTY = 4096, SETS = 150 };

static shmem_team_t teams[PLENTY];
static int me, npes;

static void expect_working(shmem_team_t team, int salt)
{
    static int value, sum;
    value = salt;
    EXPECT(!shmem_int_sum_reduce(team, &sum, &value, 1));
    EXPECT_EQUAL(sum, salt * shmem_team_n_pes(team));
}

/* PE 0 is left out, yet must hear of the failure. */
static int split_until_refused(void)
{
    int count = 0;
    while (!shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 1, npes - 1, NULL, 0, &teams[count])) {
        EXPECT((teams[count] == SHMEM_TEAM_INVALID) == (me == 0));
        EXPECT(++count < PLENTY);
    }
    EXPECT(teams[count] == SHMEM_TEAM_INVALID);
    return count;
}

static void run_out_of_teams(void)
{
    int count = split_until_refused();
    EXPECT(count >= PROMISED);
    for (int i = 0; me != 0 && i < count; i++)
        expect_working(teams[i], i);

    /* With room for one team, a grid fails as a whole and gives that room back. */
    shmem_team_t row, column;
    shmem_team_destroy(teams[0]);
    EXPECT(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row, NULL, 0, &column));
    EXPECT(row == SHMEM_TEAM_INVALID && column == SHMEM_TEAM_INVALID);
    EXPECT(!shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &teams[0]));
    expect_working(teams[0], 7);

    for (int i = 0; i < count; i++)
        shmem_team_destroy(teams[i]);
    EXPECT_EQUAL(split_until_refused(), count);
}

static void use_many_active_sets(void)
{
    static long psyncs[SETS][SHMEM_REDUCE_SYNC_SIZE];
    static int work[SHMEM_REDUCE_MIN_WRKDATA_SIZE], value, sum;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < SETS; i++) {
            int start = i % 2, size = npes - start;
            if (me < start)
                continue;
            value = i + pass;
            shmem_int_sum_to_all(&sum, &value, 1, start, 0, size, work, psyncs[i]);
            EXPECT_EQUAL(sum, value * size);
        }
        shmem_sync_all();
    }
}

int main(void)
{
    for (int epoch = 0; epoch < 2; epoch++) { /* finalize reclaims what is left */
        shmem_init();
        me = shmem_my_pe();
        npes = shmem_n_pes();
        EXPECT(npes > 1);
        run_out_of_teams();
        use_many_active_sets();
        shmem_finalize();
    }
    return 0;
}
