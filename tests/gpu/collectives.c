/* The collectives that move data, for each kind of dest. Members differ in their kind of source. */
#include "tests/gpu/buffers.h"

struct setting {
    shmem_team_t team;
    int rank, size;
    char *dest, *source;
    size_t bytes;
};

static void prepare(struct setting s, size_t source_bytes, size_t dest_bytes)
{
    fill(s.source, pattern(source_bytes, (unsigned)s.rank), source_bytes);
    fill(s.dest, blank(dest_bytes + 1), dest_bytes + 1);
}

/* Appends `bytes` from `offset` in the source of `rank`. */
static char *append(char *to, int rank, size_t offset, size_t bytes)
{
    char *source = pattern(offset + bytes, (unsigned)rank);
    to = mempcpy(to, source + offset, bytes);
    free(source);
    return to;
}

static void broadcast(struct setting s)
{
    int root = (int)(s.bytes % (size_t)s.size);
    char *expected = blank(s.bytes + 1);
    append(expected, root, 0, s.bytes);
    prepare(s, s.bytes, s.bytes);
    EXPECT_EQUAL(shmem_broadcastmem(s.team, s.dest, s.source, s.bytes, root), 0);
    EXPECT(holds(s.dest, expected, s.bytes + 1));
}

static size_t contribution(struct setting s, int rank, bool is_fixed)
{
    return is_fixed ? s.bytes : s.bytes * (size_t)((rank + 2) % 3) / 2;
}

static void collect(struct setting s, bool is_fixed)
{
    char *expected = blank(s.bytes * (size_t)s.size + 1), *end = expected;
    for (int rank = 0; rank < s.size; rank++)
        end = append(end, rank, 0, contribution(s, rank, is_fixed));
    size_t total = (size_t)(end - expected), own = contribution(s, s.rank, is_fixed);
    prepare(s, s.bytes, total);
    EXPECT_EQUAL((is_fixed ? shmem_fcollectmem : shmem_collectmem)(s.team, s.dest, s.source, own),
                 0);
    EXPECT(holds(s.dest, expected, total + 1));
}

static void alltoall(struct setting s)
{
    size_t total = s.bytes * (size_t)s.size;
    char *expected = blank(total + 1), *end = expected;
    for (int rank = 0; rank < s.size; rank++)
        end = append(end, rank, (size_t)s.rank * s.bytes, s.bytes);
    prepare(s, total, total);
    EXPECT_EQUAL(shmem_alltoallmem(s.team, s.dest, s.source, s.bytes), 0);
    EXPECT(holds(s.dest, expected, total + 1));
}

static void strided_alltoall(struct setting s)
{
    enum { COUNT = 5, DEST_STRIDE = 2, SOURCE_STRIDE = 3 };
    size_t elements = COUNT * (size_t)s.size;
    char *expected = blank(elements * DEST_STRIDE + 1);
    for (size_t i = 0; i < elements; i++)
        append(expected + i * DEST_STRIDE, (int)(i / COUNT),
               ((size_t)s.rank * COUNT + i % COUNT) * SOURCE_STRIDE, 1);
    prepare(s, elements * SOURCE_STRIDE, elements * DEST_STRIDE);
    EXPECT_EQUAL(shmem_alltoallsmem(s.team, s.dest, s.source, DEST_STRIDE, SOURCE_STRIDE, COUNT),
                 0);
    EXPECT(holds(s.dest, expected, elements * DEST_STRIDE + 1));
}

static void on_team(shmem_team_t team, size_t largest)
{
    const size_t sizes[] = {2, largest};
    size_t room = largest * (size_t)npes + 1;
    char *dests[] = {allocate(HOST_HEAP, room), allocate(DEVICE_HEAP, room)}, *sources[KINDS];
    for (enum kind kind = 0; kind < KINDS; kind++)
        sources[kind] = allocate(kind, room);
    for (size_t i = 0; team != SHMEM_TEAM_INVALID && i < 2 * KINDS * LENGTH(sizes); i++) {
        struct setting s = {team,
                            shmem_team_my_pe(team),
                            shmem_team_n_pes(team),
                            dests[i % 2],
                            sources[(i / 2 + (size_t)me) % KINDS],
                            sizes[i / 2 / KINDS]};
        broadcast(s);
        collect(s, true);
        collect(s, false);
        alltoall(s);
        if (s.bytes == sizes[0])
            strided_alltoall(s);
    }
    for (enum kind kind = 0; kind < KINDS; kind++)
        release(kind, sources[kind]);
    shmem_free(dests[0]);
    shmem_free(dests[1]);
}

static void world(void)
{
    on_team(SHMEM_TEAM_WORLD, npes > 8 ? 5003 : 300001);
}

static void teams(void)
{
    shmem_team_t even;
    EXPECT_EQUAL(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, (npes + 1) / 2, NULL, 0, &even),
                 0);
    on_team(even, 1001);
    shmem_team_destroy(even);
}

/* This form leaves the root's dest alone. */
static void active_set(void)
{
    static long psync[SHMEM_BCAST_SYNC_SIZE];
    enum { BYTES = 64 };
    char *dest = allocate(DEVICE_HEAP, BYTES), *source = allocate(DEVICE_HEAP, BYTES);
    fill(dest, blank(BYTES), BYTES);
    fill(source, pattern(BYTES, (unsigned)me), BYTES);
    shmem_broadcast64(dest, source, BYTES / 8, 0, 0, 0, npes, psync);
    EXPECT(holds(dest, me == 0 ? blank(BYTES) : pattern(BYTES, 0), BYTES));
    shmem_broadcastmem(SHMEM_TEAM_WORLD, source, source, BYTES, npes - 1);
    EXPECT(holds(source, pattern(BYTES, (unsigned)npes - 1), BYTES));
    shmem_free(dest);
    shmem_free(source);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(world), SCENARIO(teams),
                                                SCENARIO(active_set)};
    return RUN_SCENARIOS(scenarios);
}
