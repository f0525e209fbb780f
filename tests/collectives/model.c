/* model SEED ROUNDS: random collectives on random teams and active sets, against a serial model.
 * Only members take part in a round, and nothing separates rounds, so the PEs drift far apart. */
#include "expect.h"
#include "random.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_PES = 64, TEAMS = 8, PSYNCS = 128, WORDS = 160 * 1024, GUARD = 16 };
static const int64_t UNTOUCHED = -1;

struct group {
    int size;
    int pes[MAX_PES];
    shmem_team_t team; /* if this PE is in a team */
    long *psync;       /* of an active set */
    int log_stride;
};

enum kind { BROADCAST, COLLECT, FCOLLECT, ALLTOALL, ALLTOALLS, SUM, INSCAN, EXSCAN, KINDS };

struct call {
    const struct group *group;
    int rank;
    enum kind kind;
    uint64_t salt;
    size_t count;
    int root;
    size_t dest_stride, source_stride;
    int64_t *dest, *source;
};

static uint64_t choices;
static int me, npes;
static struct group teams[TEAMS];
static long psyncs[PSYNCS][SHMEM_SYNC_SIZE];
static int64_t global_dest[WORDS + GUARD], global_source[WORDS];
static int64_t *heap_dest, *heap_source, *private_source, *expected;

static int choose(int limit)
{
    return draw(&choices, limit);
}

static int rank_in(const struct group *group, int pe)
{
    for (int i = 0; i < group->size; i++)
        if (group->pes[i] == pe)
            return i;
    return -1;
}

static struct group subgroup(const struct group *parent, int start, int stride, int size)
{
    struct group child = {.size = size, .team = SHMEM_TEAM_INVALID};
    for (int i = 0; i < size; i++)
        child.pes[i] = parent->pes[start + i * stride];
    return child;
}

static void expect_team_is(shmem_team_t team, const struct group *group)
{
    int rank = rank_in(group, me);
    EXPECT_EQUAL(shmem_team_my_pe(team), rank);
    EXPECT_EQUAL(shmem_team_n_pes(team), rank < 0 ? -1 : group->size);
    for (int pe = 0; rank >= 0 && pe < npes; pe++) {
        EXPECT_EQUAL(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team), rank_in(group, pe));
        EXPECT_EQUAL(shmem_team_translate_pe(team, pe, SHMEM_TEAM_WORLD),
                     pe < group->size ? group->pes[pe] : -1);
    }
}

/* Half of the time as large as `most`. */
static int choose_size(int most)
{
    return choose(2) ? most : 1 + choose(most);
}

static struct group split_strided(const struct group *parent)
{
    int stride = choose(2) ? 1 : 1 + choose(3);
    int size = choose_size((parent->size - 1) / stride + 1);
    int start = choose(parent->size - (size - 1) * stride);
    if (choose(2)) {
        start += (size - 1) * stride;
        stride = -stride;
    }
    struct group child = subgroup(parent, start, stride, size);
    if (parent->team != SHMEM_TEAM_INVALID)
        EXPECT(!shmem_team_split_strided(parent->team, start, stride, size, NULL, 0, &child.team));
    return child;
}

/* Keeps one row or one column of the grid. */
static struct group split_2d(const struct group *parent)
{
    int width = 1 + choose(parent->size), pick = choose(parent->size);
    int x = pick % width, left = parent->size - (pick - x);
    bool keep_row = choose(2);
    struct group child = keep_row ? subgroup(parent, pick - x, 1, left < width ? left : width)
                                  : subgroup(parent, x, width, (parent->size - x - 1) / width + 1);
    if (parent->team == SHMEM_TEAM_INVALID)
        return child;
    shmem_team_t row, column;
    EXPECT(!shmem_team_split_2d(parent->team, width, NULL, 0, &row, NULL, 0, &column));
    shmem_team_destroy(keep_row ? column : row);
    if (rank_in(&child, me) >= 0)
        child.team = keep_row ? row : column;
    else
        shmem_team_destroy(keep_row ? row : column);
    return child;
}

/* Team 0 is the world. */
static void replace_team(int index)
{
    const struct group *parent = &teams[choose(2) ? 0 : choose(index)];
    struct group child = choose(4) ? split_strided(parent) : split_2d(parent);
    expect_team_is(child.team, &child);
    shmem_team_destroy(teams[index].team);
    teams[index] = child;
}

static struct group choose_active_set(void)
{
    static int used;
    if (++used % PSYNCS == 0)
        shmem_sync_all();
    int log_stride = choose(2) ? 0 : choose(3), stride = 1 << log_stride;
    int size = choose_size((npes - 1) / stride + 1);
    struct group set = subgroup(&teams[0], choose(npes - (size - 1) * stride), stride, size);
    set.log_stride = log_stride;
    set.psync = psyncs[used % PSYNCS];
    return set;
}

/* Spread evenly over the powers of two, to meet every algorithm; the largest are rare. */
static size_t choose_count(size_t most)
{
    if (choose(16) == 0)
        return 0;
    size_t count = 1 + (size_t)choose(1 << (choose(16) ? choose(13) : 18));
    return count < most ? count : most - (size_t)choose(8);
}

static struct call choose_call(const struct group *group)
{
    struct call call = {group, rank_in(group, me), .dest_stride = 1, .source_stride = 1};
    call.kind = (enum kind)choose(group->psync ? INSCAN : KINDS);
    call.salt = scramble(choices);
    call.root = choose(group->size);
    if (call.kind == ALLTOALLS) {
        call.dest_stride += (size_t)choose(3);
        call.source_stride += (size_t)choose(3);
    }
    bool grows = call.kind >= COLLECT && call.kind <= ALLTOALLS;
    call.count = choose_count(grows ? WORDS / 3 / (size_t)group->size : WORDS);
    call.dest = choose(2) ? heap_dest : global_dest;
    call.source = choose(2) ? heap_source : global_source;
    int variant = choose(8), odd_rank = choose(group->size);
    if (variant < 2 && !grows)
        call.source = call.dest;
    else if (variant == 2 || (variant == 3 && call.rank == odd_rank))
        call.source = private_source;
    else if (variant == 4 && call.rank == odd_rank)
        call.source = call.source == heap_source ? global_source : heap_source;
    return call;
}

static int64_t input(const struct call *call, int rank, size_t index)
{
    return (int64_t)((call->salt + (uint64_t)rank * 0x10001234567 + index * 0x3779b97f4a7) << 8 >>
                     16);
}

/* In a collect, a quarter of the members give nothing. */
static size_t input_count(const struct call *call, int rank)
{
    uint64_t state = call->salt + (uint64_t)rank * 2;
    if (call->kind == COLLECT)
        return draw(&state, 4) ? (size_t)draw(&state, (int)call->count + 1) : 0;
    if (call->kind == ALLTOALL || call->kind == ALLTOALLS)
        return call->count * (size_t)call->group->size * call->source_stride;
    return call->count;
}

static size_t model_gathering(const struct call *call)
{
    bool personal = call->kind >= ALLTOALL;
    size_t length = 0;
    for (int rank = 0; rank < call->group->size; rank++) {
        size_t count = personal ? call->count : input_count(call, rank);
        size_t first = personal ? (size_t)call->rank * count : 0;
        for (size_t i = 0; i < count; i++) {
            expected[length++] = input(call, rank, (first + i) * call->source_stride);
            for (size_t gap = 1; gap < call->dest_stride; gap++)
                expected[length++] = UNTOUCHED;
        }
    }
    return length;
}

/* Fills `expected` and returns its length. */
static size_t model(const struct call *call)
{
    if (call->kind >= COLLECT && call->kind <= ALLTOALLS)
        return model_gathering(call);
    bool spared = call->group->psync && call->rank == call->root && call->dest != call->source;
    int terms = call->kind == SUM ? call->group->size : call->rank + (call->kind == INSCAN);
    for (size_t i = 0; i < call->count; i++) {
        expected[i] = 0;
        if (call->kind == BROADCAST)
            expected[i] = spared ? UNTOUCHED : input(call, call->root, i);
        else
            for (int rank = 0; rank < terms; rank++)
                expected[i] += input(call, rank, i);
    }
    return call->count;
}

static int run_on_team(const struct call *call, size_t count)
{
    shmem_team_t team = call->group->team;
    switch (call->kind) {
    case BROADCAST:
        return shmem_broadcast(team, call->dest, call->source, count, call->root);
    case COLLECT:
        return shmem_collect(team, call->dest, call->source, count);
    case FCOLLECT:
        return shmem_fcollect(team, call->dest, call->source, count);
    case ALLTOALL:
        return shmem_alltoall(team, call->dest, call->source, count);
    case ALLTOALLS:
        return shmem_alltoalls(team, call->dest, call->source, (ptrdiff_t)call->dest_stride,
                               (ptrdiff_t)call->source_stride, count);
    case SUM:
        return shmem_sum_reduce(team, call->dest, call->source, count);
    case INSCAN:
        return shmem_sum_inscan(team, call->dest, call->source, count);
    default:
        return shmem_sum_exscan(team, call->dest, call->source, count);
    }
}

static void run_on_active_set(const struct call *call, size_t count)
{
    static long work[WORDS / 2 + 1];
    int start = call->group->pes[0], log_stride = call->group->log_stride, size = call->group->size;
    long *psync = call->group->psync;
    switch (call->kind) {
    case BROADCAST:
        shmem_broadcast64(call->dest, call->source, count, call->root, start, log_stride, size,
                          psync);
        break;
    case COLLECT:
        shmem_collect64(call->dest, call->source, count, start, log_stride, size, psync);
        break;
    case FCOLLECT:
        shmem_fcollect64(call->dest, call->source, count, start, log_stride, size, psync);
        break;
    case ALLTOALL:
        shmem_alltoall64(call->dest, call->source, count, start, log_stride, size, psync);
        break;
    case ALLTOALLS:
        shmem_alltoalls64(call->dest, call->source, (ptrdiff_t)call->dest_stride,
                          (ptrdiff_t)call->source_stride, count, start, log_stride, size, psync);
        break;
    default:
        shmem_long_sum_to_all(call->dest, call->source, (int)count, start, log_stride, size, work,
                              psync);
    }
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++)
        EXPECT_EQUAL(psync[i], SHMEM_SYNC_VALUE);
}

static void compare(const struct call *call, size_t length, int round)
{
    for (size_t i = 0; i < length; i++) {
        if (call->dest[i] != expected[i])
            fprintf(stderr, "round %d: kind %d, count %zu, rank %d of %d, element %zu\n", round,
                    call->kind, call->count, call->rank, call->group->size, i);
        EXPECT_EQUAL(call->dest[i], expected[i]);
    }
}

static void take_part(const struct call *call, int round)
{
    size_t length = model(call), inputs = input_count(call, call->rank);
    for (size_t i = length; i < length + GUARD; i++)
        expected[i] = UNTOUCHED;
    memset(call->dest, 0xff, (length + GUARD) * sizeof *call->dest);
    for (size_t i = 0; i < inputs; i++)
        call->source[i] = input(call, call->rank, i);

    size_t count = call->kind == COLLECT ? inputs : call->count;
    if (call->group->psync)
        run_on_active_set(call, count);
    else
        EXPECT_EQUAL(run_on_team(call, count), 0);

    compare(call, length + GUARD, round);
    for (size_t i = 0; call->source != call->dest && i < inputs; i++)
        EXPECT_EQUAL(call->source[i], input(call, call->rank, i));
    /* A PE that still reads these buffers has been let down, and will show it. */
    memset(call->source, 0, inputs * sizeof *call->source);
    memset(call->dest, 0, length * sizeof *call->dest);
}

static void play_round(int round)
{
    if (choose(8) == 0)
        replace_team(1 + choose(TEAMS - 1));
    struct group group = choose(3) ? teams[choose(2) ? 0 : choose(TEAMS)] : choose_active_set();
    struct call call = choose_call(&group);
    if (choose(8 * npes) == me)
        usleep(2000);
    if (call.rank >= 0)
        take_part(&call, round);
}

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 3);
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    EXPECT(npes <= MAX_PES);
    choices = scramble(strtoull(argv[1], NULL, 10) * MAX_PES + (uint64_t)npes);
    heap_dest = shmem_malloc(sizeof global_dest);
    heap_source = shmem_malloc(sizeof global_source);
    private_source = malloc(sizeof global_source);
    expected = malloc(sizeof global_dest);
    EXPECT(heap_dest && heap_source && private_source && expected);

    for (int i = 0; i < TEAMS; i++)
        teams[i].team = SHMEM_TEAM_INVALID;
    teams[0] = (struct group){.size = npes, .team = SHMEM_TEAM_WORLD};
    for (int pe = 0; pe < npes; pe++)
        teams[0].pes[pe] = pe;
    for (int i = 1; i < TEAMS; i++)
        replace_team(i);
    for (int round = 0; round < strtol(argv[2], NULL, 10); round++)
        play_round(round);

    free(expected);
    free(private_source);
    shmem_finalize();
    return 0;
}
