/* requests_model SEED ROUNDS REQUESTS: each round starts that many random non-blocking collectives
 * on overlapping teams. Every PE interleaves the teams in an order of its own, runs blocking
 * collectives meanwhile, and completes the requests in another order of its own, or all at once. */
#include "expect.h"
#include "random.h"

#include <shmemx.h>
#include <stdbool.h>

enum { TEAMS = 5, WORDS_IN_A_ROUND = 1 << 20, UNTOUCHED = -1 };
enum kind { SYNC, BROADCAST, ALLTOALL, SUM, SUM_IN_PLACE, KINDS };

struct operation {
    enum kind kind;
    int team, root;
    long salt;
    size_t count, room;
    long *dest, *source;
    bool has_private_source;
    shmemx_req_h request;
};

static shmem_team_t teams[TEAMS];
static uint64_t common_state, own_state;

static size_t below(uint64_t *state, size_t limit)
{
    return (size_t)draw(state, (int)limit);
}

static long input(const struct operation *operation, int rank, size_t i)
{
    return operation->salt + 1000003L * rank + (long)i;
}

static long output(const struct operation *operation, size_t i)
{
    shmem_team_t team = teams[operation->team];
    long size = shmem_team_n_pes(team);
    size_t count = operation->count;
    if (operation->kind == SYNC || i >= count * (operation->kind == ALLTOALL ? (size_t)size : 1))
        return UNTOUCHED;
    if (operation->kind == BROADCAST)
        return input(operation, operation->root % (int)size, i);
    if (operation->kind == ALLTOALL)
        return input(operation, (int)(i / count),
                     (size_t)shmem_team_my_pe(team) * count + i % count);
    return size * (input(operation, 0, i) + input(operation, (int)size - 1, i)) / 2;
}

static struct operation choose(long *memory, size_t room)
{
    struct operation operation = {.dest = memory, .source = memory + room, .room = room};
    operation.kind = (enum kind)below(&common_state, KINDS);
    operation.team = (int)below(&common_state, TEAMS);
    operation.root = (int)below(&common_state, 1000);
    operation.salt = (long)below(&common_state, 1 << 30);
    size_t most = (room - 1) / (operation.kind == ALLTOALL ? (size_t)shmem_n_pes() : 1);
    operation.count = below(&common_state, 1 + (most >> below(&common_state, 14)));
    size_t longest = operation.count * (operation.kind == ALLTOALL ? (size_t)shmem_n_pes() : 1);
    operation.room = longest + 1;
    operation.has_private_source = operation.kind != SUM_IN_PLACE && below(&own_state, 8) == 0;
    if (operation.has_private_source)
        operation.source = malloc(operation.room * sizeof(long));
    if (operation.kind == SUM_IN_PLACE)
        operation.source = operation.dest;
    return operation;
}

static void start(struct operation *operation)
{
    shmem_team_t team = teams[operation->team];
    if (team == SHMEM_TEAM_INVALID)
        return;
    long *dest = operation->dest, *source = operation->source;
    size_t count = operation->count;
    for (size_t i = 0; i < operation->room; i++)
        dest[i] = UNTOUCHED;
    for (size_t i = 0; i + 1 < operation->room; i++)
        source[i] = input(operation, shmem_team_my_pe(team), i);
    shmemx_req_h *request = &operation->request;
    int root = operation->root % shmem_team_n_pes(team);
    if (operation->kind == SYNC)
        EXPECT_EQUAL(shmemx_team_sync_nb(team, request), 0);
    else if (operation->kind == BROADCAST)
        EXPECT_EQUAL(shmemx_long_broadcast_nb(team, dest, source, count, root, request), 0);
    else if (operation->kind == ALLTOALL)
        EXPECT_EQUAL(shmemx_long_alltoall_nb(team, dest, source, count, request), 0);
    else
        EXPECT_EQUAL(shmemx_long_sum_reduce_nb(team, dest, source, count, request), 0);
    EXPECT(*request != SHMEMX_REQ_INVALID);
}

static void start_all(struct operation *operations, size_t count)
{
    size_t next[TEAMS] = {0};
    for (size_t started = 0; started < count;) {
        int team = (int)below(&own_state, TEAMS);
        while (next[team] < count && operations[next[team]].team != team)
            next[team]++;
        if (next[team] < count) {
            start(&operations[next[team]++]);
            started++;
        }
    }
}

static void run_blocking_collectives(void)
{
    enum { COUNT = 1000 };
    static long ones[COUNT], sums[COUNT];
    for (int i = 0; i < COUNT; i++)
        ones[i] = 1;
    for (int team = 0; team < TEAMS; team++) {
        if (teams[team] == SHMEM_TEAM_INVALID)
            continue;
        shmem_long_sum_reduce(teams[team], sums, ones, COUNT);
        for (int i = 0; i < COUNT; i++)
            EXPECT_EQUAL(sums[i], shmem_team_n_pes(teams[team]));
    }
}

static void complete(struct operation *operation)
{
    if (teams[operation->team] != SHMEM_TEAM_INVALID) {
        int state = below(&own_state, 4) ? shmemx_req_wait(&operation->request) : 1;
        while (state > 0)
            state = shmemx_req_test(&operation->request);
        EXPECT_EQUAL(state, 0);
        EXPECT(operation->request == SHMEMX_REQ_INVALID);
        for (size_t i = 0; i < operation->room; i++)
            EXPECT_EQUAL(operation->dest[i], output(operation, i));
    }
    if (operation->has_private_source)
        free(operation->source);
}

static void complete_in_any_order(struct operation *operations, size_t count)
{
    for (size_t left = count; left > 0; left--) {
        struct operation *chosen = &operations[below(&own_state, left)];
        complete(chosen);
        *chosen = operations[left - 1];
    }
}

static void complete_one_of(size_t index, void *operations)
{
    complete((struct operation *)operations + index);
}

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 4);
    shmem_init();
    int npes = shmem_n_pes();
    common_state = scramble(strtoull(argv[1], NULL, 10));
    own_state = scramble(common_state + (uint64_t)shmem_my_pe());
    size_t count = strtoul(argv[3], NULL, 10), room = WORDS_IN_A_ROUND / count;
    teams[0] = SHMEM_TEAM_WORLD;
    teams[1] = SHMEM_TEAM_SHARED;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -1, npes, NULL, 0, &teams[2]);
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, (npes + 1) / 2, NULL, 0, &teams[3]);
    shmem_team_split_strided(SHMEM_TEAM_WORLD, npes / 3, 1, npes - npes / 3, NULL, 0, &teams[4]);
    long *memory = shmem_malloc(2 * sizeof(long) * WORDS_IN_A_ROUND);
    struct operation *operations = calloc(count, sizeof *operations);
    EXPECT(memory && operations);
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        for (size_t i = 0; i < count; i++)
            operations[i] = choose(memory + 2 * i * room, room);
        start_all(operations, count);
        run_blocking_collectives();
        if (round % 2)
            complete_in_any_order(operations, count);
        else
            shmemx_forall(count, complete_one_of, operations);
    }
    free(operations);
    shmem_finalize();
    return 0;
}
