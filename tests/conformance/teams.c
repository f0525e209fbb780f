/* Making teams and contexts, asking about them, and their invalid handles. */
#include "suite.h"

/* Member i must be world PE start + i * stride, in name and as a target. */
static void expect_members(shmem_team_t team, int start, int stride, int size)
{
    static int marks[16];
    static size_t teams_seen;
    EXPECT(teams_seen < LENGTH(marks));
    int *mark = &marks[teams_seen++], index = -1;
    for (int i = 0; i < size; i++)
        if (start + i * stride == me)
            index = i;
    EXPECT_EQUAL(shmem_team_my_pe(team), index);
    EXPECT_EQUAL(shmem_team_translate_pe(SHMEM_TEAM_WORLD, me, team), index);
    if (index < 0) {
        EXPECT(team == SHMEM_TEAM_INVALID);
        return;
    }
    EXPECT_EQUAL(shmem_team_n_pes(team), size);
    for (int i = 0; i < size; i++) {
        EXPECT_EQUAL(shmem_team_translate_pe(team, i, SHMEM_TEAM_WORLD), start + i * stride);
        EXPECT(shmem_team_ptr(team, mark, i) == shmem_ptr(mark, start + i * stride));
    }
    shmem_int_p(mark, me + 1, start + (index + 1) % size * stride);
    shmem_quiet();
    EXPECT_EQUAL(shmem_team_sync(team), 0);
    EXPECT_EQUAL(*mark, start + (index + size - 1) % size * stride + 1);
}

static void split_strided(int start, int stride, int size)
{
    shmem_team_t team;
    EXPECT_EQUAL(shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, NULL, 0, &team),
                 0);
    expect_members(team, start, stride, size);
    shmem_team_destroy(team);
}

static void split_nested(void)
{
    shmem_team_t backwards = reversed_team(SHMEM_TEAM_WORLD), team;
    expect_members(backwards, npes - 1, -1, npes);
    EXPECT_EQUAL(shmem_team_split_strided(backwards, 0, 2, (npes + 1) / 2, NULL, 0, &team), 0);
    expect_members(team, npes - 1, -2, (npes + 1) / 2);
    shmem_team_destroy(team);
    shmem_team_destroy(backwards);
}

static void split_2d(int xrange)
{
    shmem_team_t row, column;
    int width = xrange < npes ? xrange : npes, x = me % width, first = me - x;
    EXPECT_EQUAL(shmem_team_split_2d(SHMEM_TEAM_WORLD, xrange, NULL, 0, &row, NULL, 0, &column), 0);
    expect_members(row, first, 1, npes - first < width ? npes - first : width);
    expect_members(column, x, width, (npes - x + width - 1) / width);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
}

static void query_shared_team(void)
{
    int *word = (int *)shmem_malloc(sizeof *word), members = 0;
    for (int pe = 0; pe < npes; pe++) {
        int index = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED);
        EXPECT(index < 0 || shmem_ptr(word, pe) != NULL);
        EXPECT(pe != me || index == shmem_team_my_pe(SHMEM_TEAM_SHARED));
        members += index >= 0;
    }
    EXPECT(members >= 1 && members == shmem_team_n_pes(SHMEM_TEAM_SHARED));
    shmem_free(word);
}

static void use_invalid_handles(void)
{
    shmem_team_config_t config;
    shmem_team_t team = SHMEM_TEAM_WORLD, second = SHMEM_TEAM_WORLD;
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    EXPECT_EQUAL(shmem_team_my_pe(SHMEM_TEAM_INVALID), -1);
    EXPECT_EQUAL(shmem_team_n_pes(SHMEM_TEAM_INVALID), -1);
    EXPECT_EQUAL(shmem_team_translate_pe(SHMEM_TEAM_INVALID, 0, SHMEM_TEAM_WORLD), -1);
    EXPECT_EQUAL(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, SHMEM_TEAM_INVALID), -1);
    EXPECT(shmem_team_get_config(SHMEM_TEAM_INVALID, SHMEM_TEAM_NUM_CONTEXTS, &config) != 0);
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_INVALID, 0, 1, 1, NULL, 0, &team) != 0);
    EXPECT(team == SHMEM_TEAM_INVALID);
    team = SHMEM_TEAM_WORLD;
    EXPECT(shmem_team_split_2d(SHMEM_TEAM_INVALID, 1, NULL, 0, &team, NULL, 0, &second) != 0);
    EXPECT(team == SHMEM_TEAM_INVALID && second == SHMEM_TEAM_INVALID);
    EXPECT(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &ctx) != 0 && ctx == SHMEM_CTX_INVALID);
    team = SHMEM_TEAM_WORLD;
    EXPECT(shmem_ctx_get_team(SHMEM_CTX_INVALID, &team) != 0 && team == SHMEM_TEAM_INVALID);

    shmem_team_destroy(SHMEM_TEAM_INVALID);
    shmem_ctx_fence(SHMEM_CTX_INVALID);
    shmem_ctx_quiet(SHMEM_CTX_INVALID);
    shmem_ctx_session_start(SHMEM_CTX_INVALID, SHMEM_CTX_SESSION_BATCH, NULL, 0);
    shmem_ctx_session_stop(SHMEM_CTX_INVALID);
    shmem_ctx_destroy(SHMEM_CTX_INVALID);
}

static void expect_team_of(shmem_ctx_t ctx, shmem_team_t expected)
{
    shmem_team_t team = SHMEM_TEAM_INVALID;
    EXPECT(shmem_ctx_get_team(ctx, &team) == 0 && team == expected);
}

/* Destroying a context completes its operations, so a sync is enough to see them. */
static void use_each_option(void *memory, void *unused)
{
    static const long options[] = {0, SHMEM_CTX_SERIALIZED, SHMEM_CTX_PRIVATE,
                                   SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE};
    int *words = (int *)memory;
    (void)unused;
    for (size_t i = 0; i < LENGTH(options); i++) {
        shmem_ctx_t ctx;
        EXPECT_EQUAL(shmem_ctx_create(options[i], &ctx), 0);
        expect_team_of(ctx, SHMEM_TEAM_WORLD);
        shmem_ctx_int_p(ctx, &words[i], me + 1, right);
        shmem_ctx_destroy(ctx);
    }
    shmem_sync_all();
    for (size_t i = 0; i < LENGTH(options); i++)
        EXPECT_EQUAL(words[i], left + 1);
}

static void use_team_context(void)
{
    static int word;
    shmem_team_config_t config = {0};
    shmem_team_t team = reversed_team(SHMEM_TEAM_WORLD);
    shmem_ctx_t ctx;
    int target = npes - 1 - right;
    EXPECT_EQUAL(shmem_team_get_config(team, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
    EXPECT_EQUAL(config.num_contexts, 1);
    EXPECT_EQUAL(shmem_team_create_ctx(team, SHMEM_CTX_PRIVATE, &ctx), 0);
    expect_team_of(ctx, team);
    shmem_ctx_int_p(ctx, &word, me + 1, target);
    shmem_ctx_pe_quiet(ctx, &target, 1);
    shmem_sync_all();
    EXPECT_EQUAL(word, left + 1);
    shmem_ctx_destroy(ctx);
    shmem_team_destroy(team);
}

/* Creation is local. The context lives through barriers, and finalize has to clear it away. */
static void leave_a_context_alive(void)
{
    static long global;
    long *heap = (long *)shmem_calloc(1, sizeof *heap);
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    if (me % 2 == 0)
        EXPECT_EQUAL(shmem_ctx_create(0, &ctx), 0);
    shmem_barrier_all();
    EXPECT_EQUAL(shmem_ctx_long_atomic_fetch_add(ctx, heap, 5, right), 0);
    EXPECT_EQUAL(shmem_ctx_long_atomic_fetch_add(ctx, &global, 6, right), 0);
    shmem_barrier_all();
    EXPECT(*heap == 5 && global == 6);
}

int main(void)
{
    static int global[4];
    shmem_init();
    find_neighbours();
    expect_members(SHMEM_TEAM_WORLD, 0, 1, npes);
    split_strided(0, 2, (npes + 1) / 2);
    split_strided(npes - 1, 0, 1);
    split_nested();
    split_2d(3);
    split_2d(npes + 1);
    query_shared_team();
    use_invalid_handles();
    expect_team_of(SHMEM_CTX_DEFAULT, SHMEM_TEAM_WORLD);
    on_heap_and_globals(use_each_option, global, sizeof global);
    use_team_context();
    leave_a_context_alive();
    shmem_finalize();
    return 0;
}
