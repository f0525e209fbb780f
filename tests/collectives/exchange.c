/* exchange SCENARIO [ROUNDS]: shmemx_alltoallvmem against what every PE can work out by itself. */
#include "expect.h"
#include "random.h"

#include <pthread.h>
#include <shmemx.h>
#include <stdbool.h>
#include <string.h>

enum { ROOM = 1 << 20, MARGIN = 64, UNTOUCHED = 0xa5, THREADS = 3 };
enum shape { EMPTY, TINY, SPARSE, MIXED, ALL_TO_ONE, ONE_TO_ALL, ONE_PARCEL, SHAPES };

/* One call, which is the same on all members. */
struct call {
    shmem_team_t team;
    uint64_t seed;
    enum shape shape;
    size_t room; /* no PE sends or receives more */
};

static int rounds;

static size_t size_of(const struct call *call, int sender, int receiver)
{
    int members = shmem_team_n_pes(call->team), chosen = (int)(call->seed % (uint64_t)members);
    uint64_t random = scramble(call->seed + ((uint64_t)sender << 40) + ((uint64_t)receiver << 20));
    size_t share = call->room / (size_t)members;
    switch (call->shape) {
    case TINY:
        return random % 24;
    case SPARSE:
        return random % (uint64_t)members < 2 ? random % 1000 : 0;
    case MIXED:
        return (random >> 8) % share >> random % 16;
    case ALL_TO_ONE:
        return receiver == chosen ? share - random % 9 : random % 2;
    case ONE_TO_ALL:
        return sender == chosen ? share - random % 9 : 0;
    case ONE_PARCEL:
        return sender == chosen && receiver == (chosen + 1) % members ? call->room : 0;
    default:
        return 0;
    }
}

/* Writes a parcel, and returns its end. */
static unsigned char *pack(const struct call *call, unsigned char *at, int sender, int receiver)
{
    uint64_t state = scramble(call->seed ^ (uint64_t)sender << 32 ^ (uint64_t)receiver << 48);
    size_t bytes = size_of(call, sender, receiver);
    for (size_t done = 0; done < bytes; done += sizeof state) {
        uint64_t word = scramble(++state);
        memcpy(at + done, &word, bytes - done < sizeof word ? bytes - done : sizeof word);
    }
    return at + bytes;
}

static size_t total_for(const struct call *call, int receiver)
{
    size_t total = 0;
    for (int sender = 0; sender < shmem_team_n_pes(call->team); sender++)
        total += size_of(call, sender, receiver);
    return total;
}

/* Capacities are exact, except that the member `tight`, if any, lacks one byte. `inbox` has the
 * call's room and a margin. Each member receives at an odd offset of its own. */
static void exchange(const struct call *call, unsigned char *inbox, int tight)
{
    int members = shmem_team_n_pes(call->team), rank = shmem_team_my_pe(call->team);
    size_t total = total_for(call, rank), offset = scramble(call->seed + (uint64_t)rank) % 32;
    bool fails = tight >= 0 && total_for(call, tight) > 0;
    size_t capacity = total - (fails && rank == tight);

    size_t sent[members], separate[members], *received = call->seed & 64 ? sent : separate;
    unsigned char *source = malloc(call->room + 1), *end = source + 1;
    unsigned char *expected = malloc(total + MARGIN);
    EXPECT(source && expected);
    for (int i = 0; i < members; i++) {
        sent[i] = size_of(call, rank, i);
        end = pack(call, end, rank, i);
    }
    memset(inbox, UNTOUCHED, total + MARGIN);

    int status = shmemx_alltoallvmem(call->team, capacity ? inbox + offset : NULL, capacity,
                                     received, end > source + 1 ? source + 1 : NULL, sent);

    memset(source, 0, (size_t)(end - source));
    EXPECT_EQUAL(status != 0, fails);
    memset(expected, UNTOUCHED, total + MARGIN);
    end = expected + offset;
    for (int i = 0; i < members; i++) {
        EXPECT_EQUAL(received[i], size_of(call, i, rank));
        if (!fails)
            end = pack(call, end, i, rank);
    }
    EXPECT(memcmp(inbox, expected, total + MARGIN) == 0);
    free(expected);
    free(source);
}

/* A long collective, which shares the team's signals with the exchange. */
static void collect_ranks(shmem_team_t team, unsigned char *inbox)
{
    unsigned char mine[100];
    memset(mine, shmem_team_my_pe(team), sizeof mine);
    EXPECT(!shmem_fcollectmem(team, inbox, mine, sizeof mine));
    for (size_t i = 0; i < (size_t)shmem_team_n_pes(team) * sizeof mine; i++)
        EXPECT_EQUAL(inbox[i], i / sizeof mine % 256);
}

/* Back to back, in every shape. A third are short of room on one member, and some run beside a
 * non-blocking collective. */
static void exchange_often(shmem_team_t team, unsigned char *inbox, uint64_t state, int count)
{
    for (int i = 0; team != SHMEM_TEAM_INVALID && i < count; i++) {
        struct call call = {team, scramble(++state), (enum shape)(i % SHAPES), ROOM};
        shmemx_req_h request = SHMEMX_REQ_INVALID;
        if (draw(&state, 4) == 0)
            EXPECT(!shmemx_team_sync_nb(team, &request));
        exchange(&call, inbox, i % 3 == 1 ? draw(&state, shmem_team_n_pes(team)) : -1);
        EXPECT(request == SHMEMX_REQ_INVALID || !shmemx_req_wait(&request));
        if (draw(&state, 4) == 0)
            collect_ranks(team, inbox);
    }
}

static shmem_team_t split(int start, int stride, int size)
{
    shmem_team_t team;
    EXPECT(!shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, NULL, 0, &team));
    return team;
}

static void on_the_world(void)
{
    exchange_often(SHMEM_TEAM_WORLD, shmem_malloc(ROOM + MARGIN), 0, rounds);
}

static void on_teams(void)
{
    static unsigned char global[ROOM + MARGIN];
    unsigned char *block = shmem_malloc(ROOM + MARGIN);
    int pes = shmem_n_pes();
    shmem_team_t teams[] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, split(pes - 1, -1, pes),
                            split(0, 2, (pes + 1) / 2), split(pes / 2, 1, 1)};
    for (size_t i = 0; i < sizeof teams / sizeof teams[0]; i++)
        exchange_often(teams[i], i % 2 ? global : block, 1000 * i, rounds);
    struct call call = {SHMEM_TEAM_WORLD, 1, MIXED, ROOM};
    exchange(&call, shmem_my_pe() % 2 ? global : block, -1);
}

/* ROUNDS counts mebibytes here. */
static void with_huge_parcels(void)
{
    size_t room = (size_t)rounds << 20;
    unsigned char *inbox = shmem_malloc(room + MARGIN);
    EXPECT(inbox);
    exchange(&(struct call){SHMEM_TEAM_WORLD, 1, ONE_PARCEL, room}, inbox, -1);
    exchange(&(struct call){SHMEM_TEAM_WORLD, 2, ALL_TO_ONE, room}, inbox, -1);
}

/* On four PEs, what PE 0 is sent adds up to 8, modulo the range of a size. No source is read. */
static void with_a_sum_that_wraps(void)
{
    static char inbox[64];
    EXPECT_EQUAL(shmem_n_pes(), 4);
    size_t quarter = SIZE_MAX / 4 + 3, sent[4] = {quarter}, received[4];
    EXPECT(shmemx_alltoallvmem(SHMEM_TEAM_WORLD, inbox, sizeof inbox, received, sent, sent) != 0);
    for (int i = 0; i < 4; i++)
        EXPECT_EQUAL(received[i], shmem_my_pe() == 0 ? quarter : 0);
}

struct worker {
    pthread_t thread;
    shmem_team_t team;
    unsigned char *inbox;
    uint64_t seed;
};

static void *work(void *argument)
{
    const struct worker *worker = argument;
    exchange_often(worker->team, worker->inbox, worker->seed, rounds);
    return NULL;
}

static void in_threads(void)
{
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i] = (struct worker){.team = split(0, 1, shmem_n_pes() - (i == 0)),
                                     .inbox = shmem_malloc(ROOM + MARGIN),
                                     .seed = 1000 * (uint64_t)i};
    for (int i = 0; i < THREADS; i++)
        EXPECT(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
    for (int i = 0; i < THREADS; i++)
        EXPECT(!pthread_join(workers[i].thread, NULL));
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"world", on_the_world},
                     {"teams", on_teams},
                     {"huge", with_huge_parcels},
                     {"wrap", with_a_sum_that_wraps},
                     {"threads", in_threads}};
    int provided, found = 0;
    EXPECT(argc > 1 && !shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided));
    rounds = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof scenarios / sizeof scenarios[0]; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            found++;
        }
    EXPECT(found);
    shmem_finalize();
    return 0;
}
