/* Compound literals, whose commas the preprocessor takes for separators, in the generic macros. */
#include "suite.h"

static int words[8];
static uint64_t signal_word;

static void expect_words(int first, int second)
{
    shmem_barrier_all();
    EXPECT_EQUAL(words[0], first);
    EXPECT_EQUAL(words[1], second);
    shmem_barrier_all();
}

#define TRANSFERS(...)                                                                         \
    shmem_put(__VA_ARGS__, (int[2]){1, 2}, 2, right);                                          \
    expect_words(1, 2);                                                                        \
    shmem_put(__VA_ARGS__,                                                                     \
              (const int[]){                                                                   \
                  3,                                                                           \
                  4,                                                                           \
                  5,                                                                           \
                  6,                                                                           \
                  7,                                                                           \
                  8,                                                                           \
                  9,                                                                           \
                  10,                                                                          \
              },                                                                               \
              8, right);                                                                       \
    expect_words(3, 4);                                                                        \
    shmem_iput(__VA_ARGS__, (int[]){[0] = 5, [2] = 6}, 1, (int[]){1, 2}[1], 2, right);         \
    expect_words(5, 6);                                                                        \
    shmem_put_signal(__VA_ARGS__, (int[]){7, 8}, 2, &signal_word, 1, SHMEM_SIGNAL_ADD, right); \
    expect_words(7, 8);                                                                        \
    shmem_p(__VA_ARGS__, (int[]){1, 9, 4}[1], right);                                          \
    expect_words(9, 8);                                                                        \
    shmem_atomic_add(__VA_ARGS__, 2, (int[][2]){{me, me}, {left, right}}[1][1]);               \
    expect_words(11, 8);                                                                       \
    EXPECT_EQUAL(shmem_g(__VA_ARGS__, (int[]){left, right}[0]), 11);                           \
    shmem_barrier_all();

int main(void)
{
    shmem_init();
    find_neighbours();
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    TRANSFERS(words)
    TRANSFERS(ctx, words)
    TRANSFERS(ctx, (int *)words + 0)

    /* A cast starts as a literal does. The type is still dest's, and nothing is evaluated twice. */
    int value = 12, turns = 0;
    shmem_put(ctx, (int *)&words[turns++], (const void *)&value, 1, right);
    expect_words(12, 8);
    EXPECT_EQUAL(turns, 1);

    shmem_signal_add(&signal_word, (uint64_t[]){1, 10}[1], right);
    shmem_signal_add(ctx, &signal_word, (uint64_t[]){1, 100}[1], right);
    shmem_barrier_all();
    EXPECT_EQUAL(signal_word, 113);
    EXPECT_EQUAL(shmem_sync((shmem_team_t[]){SHMEM_TEAM_INVALID, SHMEM_TEAM_WORLD}[1]), 0);
    EXPECT(shmem_test_all_vector(words, 2, (int[]){0, 1}, SHMEM_CMP_EQ, (int[]){12, 0}));
    shmem_barrier_all();
    shmem_broadcast(SHMEM_TEAM_WORLD, words, (int[]){13, 14}, 2, 0);
    expect_words(13, 14);
    shmem_finalize();
    return 0;
}
