/* Every collective, back to back, with each source written only just before its call. */
#include "group.h"
#include "ledger.h"
#include "number.h"

enum { COUNT = 3, DEST_STRIDE = 2, SOURCE_STRIDE = 3 };

/* The arguments of the next call. */
static struct {
    unsigned char *dest, *source;
    size_t count;
    int root;
} next;

/* Sources are in the other kind of memory than the ledger's area, and so are the workspaces. */
typedef struct {
    workspace workspaces[MAX_OLD_CALLS];
    long double source[MAX_MEMBERS * COUNT * SOURCE_STRIDE];
} companion;

typedef union {
    area slots;
    companion rest;
} memory;

static companion *other;

/* The source is reused at once, so its bytes differ from call to call. */
static int sender(int member)
{
    return member + (int)ledger.slots;
}

static void plan(const char *routine, size_t dest_bytes)
{
    next.dest = claim_slot(routine, dest_bytes);
    next.source = (unsigned char *)other->source;
    next.count = COUNT;
    fill_pattern(next.source, sizeof other->source, sender(group.index));
}

static void expect_bytes(size_t at, int member, size_t from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        image_of(next.dest)[at + i] = pattern(sender(member), from + i);
}

static void plan_broadcast(const char *routine, size_t size, bool root_receives)
{
    plan(routine, COUNT * size);
    next.root = (int)ledger.slots % group.size;
    if (root_receives || group.index != next.root)
        expect_bytes(0, next.root, 0, COUNT * size);
}

static void plan_collect(const char *routine, size_t size, bool uneven)
{
    size_t at = 0;
    plan(routine, MAX_MEMBERS * COUNT * size);
    for (int member = 0; member < group.size; member++) {
        size_t count = uneven ? (size_t)sender(member) % (COUNT + 1) : (size_t)COUNT;
        expect_bytes(at, member, 0, count * size);
        at += count * size;
        if (member == group.index)
            next.count = count;
    }
}

static void plan_alltoall(const char *routine, size_t size, size_t dest_stride,
                          size_t source_stride)
{
    plan(routine, MAX_MEMBERS * COUNT * dest_stride * size);
    for (int member = 0; member < group.size; member++)
        for (size_t i = 0; i < COUNT; i++)
            expect_bytes(((size_t)member * COUNT + i) * dest_stride * size, member,
                         ((size_t)group.index * COUNT + i) * source_stride * size, size);
}

static void finish(int status)
{
    EXPECT_OF(ledger.routine[ledger.slots - 1], status == 0);
    expect_last_slot_complete();
}

#define BUFFERS(T) (T *)next.dest, (const T *)next.source
#define MEM(name, routine) shmem_##routine##mem

#define MOVE(ROUTINE, name, T, size)                                            \
    plan_broadcast(#name " broadcast", size, true);                             \
    finish(ROUTINE(name, broadcast)(group.team, BUFFERS(T), COUNT, next.root)); \
    plan_collect(#name " collect", size, true);                                 \
    finish(ROUTINE(name, collect)(group.team, BUFFERS(T), next.count));         \
    plan_collect(#name " fcollect", size, false);                               \
    finish(ROUTINE(name, fcollect)(group.team, BUFFERS(T), COUNT));             \
    plan_alltoall(#name " alltoall", size, 1, 1);                               \
    finish(ROUTINE(name, alltoall)(group.team, BUFFERS(T), COUNT));             \
    plan_alltoall(#name " alltoalls", size, DEST_STRIDE, SOURCE_STRIDE);        \
    finish(ROUTINE(name, alltoalls)(group.team, BUFFERS(T), DEST_STRIDE, SOURCE_STRIDE, COUNT));
#define MOVE_TYPED(name, T) MOVE(TYPED, name, T, sizeof(T))

#define OLD_CALL(routine, ...)                                               \
    routine(BUFFERS(void), __VA_ARGS__, ACTIVE_SET, next_workspace()->sync); \
    expect_last_slot_complete();

/* Unlike a team's broadcast, these leave the root's dest alone. */
#define MOVE_ON_ACTIVE_SET(bits)                                              \
    plan_broadcast("broadcast" #bits, (bits) / 8, false);                     \
    OLD_CALL(shmem_broadcast##bits, COUNT, next.root)                         \
    plan_collect("collect" #bits, (bits) / 8, true);                          \
    OLD_CALL(shmem_collect##bits, next.count)                                 \
    plan_collect("fcollect" #bits, (bits) / 8, false);                        \
    OLD_CALL(shmem_fcollect##bits, COUNT)                                     \
    plan_alltoall("alltoall" #bits, (bits) / 8, 1, 1);                        \
    OLD_CALL(shmem_alltoall##bits, COUNT)                                     \
    plan_alltoall("alltoalls" #bits, (bits) / 8, DEST_STRIDE, SOURCE_STRIDE); \
    OLD_CALL(shmem_alltoalls##bits, DEST_STRIDE, SOURCE_STRIDE, COUNT)

static void move_data(void)
{
    RMA_TYPES(MOVE_TYPED)
    MOVE(MEM, mem, void, 1)
    MOVE_ON_ACTIVE_SET(32)
    MOVE_ON_ACTIVE_SET(64)
}

typedef enum { AND, OR, XOR, MAX, MIN, SUM, PROD } operation;

typedef struct {
    long long real, imaginary;
} gaussian;

/* Small enough that no sum or product of MAX_MEMBERS of them overflows a signed char. */
static gaussian contribution(operation kind, const number *type, int member, size_t i)
{
    long long seed = member * 5 + (long long)i * 3;
    gaussian value = {seed % 13 - 6, type->parts == 2 ? seed % 3 - 1 : 0};
    if (kind == PROD)
        value.real = (member < 3 ? 2 + seed % 3 : 1) * (seed % 4 == 1 ? -1 : 1);
    if (kind == AND || kind == OR || kind == XOR)
        value.real = (0x0103050709112141LL << seed % 7) ^ (kind == AND ? -1 : 0);
    return value;
}

static gaussian combine(operation kind, const number *type, gaussian a, gaussian b)
{
    gaussian result = {0, 0};
    switch (kind) {
    case AND:
        result.real = a.real & b.real;
        break;
    case OR:
        result.real = a.real | b.real;
        break;
    case XOR:
        result.real = a.real ^ b.real;
        break;
    case MAX:
        return converted(type, a.real) > converted(type, b.real) ? a : b;
    case MIN:
        return converted(type, a.real) < converted(type, b.real) ? a : b;
    case SUM:
        result.real = a.real + b.real;
        result.imaginary = a.imaginary + b.imaginary;
        break;
    case PROD:
        result.real = a.real * b.real - a.imaginary * b.imaginary;
        result.imaginary = a.real * b.imaginary + a.imaginary * b.real;
        break;
    }
    return result;
}

static void plan_reduction(const char *routine, const number *type, operation kind)
{
    plan(routine, COUNT * type->size);
    for (size_t i = 0; i < COUNT; i++) {
        gaussian value = contribution(kind, type, group.index, i);
        type->store(next.source, i * type->parts, value.real);
        if (type->parts == 2)
            type->store(next.source, i * 2 + 1, value.imaginary);
    }
}

/* The dest must hold the first members' contributions combined, or 0 if there are none. */
static void finish_reduction(const number *type, operation kind, int members, int status)
{
    const char *routine = ledger.routine[ledger.slots - 1];
    for (size_t i = 0; i < COUNT; i++) {
        gaussian total = {0, 0};
        for (int member = 0; member < members; member++) {
            gaussian value = contribution(kind, type, member, i);
            total = member == 0 ? value : combine(kind, type, total, value);
        }
        EXPECT_OF(routine, type->load(next.dest, i * type->parts) == converted(type, total.real));
        if (type->parts == 2)
            EXPECT_OF(routine,
                      type->load(next.dest, i * 2 + 1) == converted(type, total.imaginary));
    }
    accept_slot(next.dest, COUNT * type->size);
    finish(status);
}

#define REDUCE(name, T, routine, kind, members)               \
    plan_reduction(#name "_" #routine, &number_##name, kind); \
    finish_reduction(&number_##name, kind, members,           \
                     TYPED(name, routine)(group.team, BUFFERS(T), COUNT));
#define REDUCE_BITS(name, T)                     \
    REDUCE(name, T, and_reduce, AND, group.size) \
    REDUCE(name, T, or_reduce, OR, group.size)   \
    REDUCE(name, T, xor_reduce, XOR, group.size)
#define REDUCE_ORDER(name, T)                    \
    REDUCE(name, T, max_reduce, MAX, group.size) \
    REDUCE(name, T, min_reduce, MIN, group.size)
#define REDUCE_ARITHMETIC(name, T)                    \
    REDUCE(name, T, sum_reduce, SUM, group.size)      \
    REDUCE(name, T, prod_reduce, PROD, group.size)    \
    REDUCE(name, T, sum_inscan, SUM, group.index + 1) \
    REDUCE(name, T, sum_exscan, SUM, group.index)

static void reduce_on_team(void)
{
    BITWISE_REDUCE_TYPES(REDUCE_BITS)
    RMA_TYPES(REDUCE_ORDER)
    RMA_TYPES(REDUCE_ARITHMETIC)
    COMPLEX_TYPES(REDUCE_ARITHMETIC)
}

#define TO_ALL(name, T, routine, kind)                                                          \
    {                                                                                           \
        workspace *space = next_workspace();                                                    \
        plan_reduction(#name "_" #routine, &number_##name, kind);                               \
        shmem_##name##_##routine(BUFFERS(T), COUNT, ACTIVE_SET, (T *)space->work, space->sync); \
        finish_reduction(&number_##name, kind, group.size, 0);                                  \
    }
#define TO_ALL_BITS(name, T)         \
    TO_ALL(name, T, and_to_all, AND) \
    TO_ALL(name, T, or_to_all, OR) TO_ALL(name, T, xor_to_all, XOR)
#define TO_ALL_ORDER(name, T) TO_ALL(name, T, max_to_all, MAX) TO_ALL(name, T, min_to_all, MIN)
#define TO_ALL_ARITHMETIC(name, T) \
    TO_ALL(name, T, sum_to_all, SUM) TO_ALL(name, T, prod_to_all, PROD)

static void reduce_on_active_set(void)
{
    OLD_INTEGER_TYPES(TO_ALL_BITS)
    OLD_INTEGER_TYPES(TO_ALL_ORDER)
    REAL_TYPES(TO_ALL_ORDER)
    OLD_INTEGER_TYPES(TO_ALL_ARITHMETIC)
    REAL_TYPES(TO_ALL_ARITHMETIC)
    COMPLEX_TYPES(TO_ALL_ARITHMETIC)
}

static int member_after(int index)
{
    return group.start + ((index + 1) % group.size << group.log_stride);
}

/* A store made before the synchronisation must be visible to the other members after it. */
#define SYNCHRONISE(call)                                                                     \
    {                                                                                         \
        int *word = (int *)claim_slot(#call, sizeof(int));                                    \
        *word = me;                                                                           \
        accept_slot(word, sizeof *word);                                                      \
        call;                                                                                 \
        EXPECT_OF(#call,                                                                      \
                  shmem_int_g(word, member_after(group.index)) == member_after(group.index)); \
    }

static void synchronise(void)
{
    long *sync = next_workspace()->sync, *barrier = next_workspace()->sync;
    SYNCHRONISE(shmem_sync_all())
    SYNCHRONISE(EXPECT_EQUAL(shmem_team_sync(group.team), 0))
#ifdef GENERIC
    SYNCHRONISE(EXPECT_EQUAL(shmem_sync(group.team), 0))
#endif
    /* These two alone may reuse their pSync back to back. */
    for (int i = 0; i < 3; i++)
        SYNCHRONISE(shmem_sync(group.start, group.log_stride, group.size, sync))
    for (int i = 0; i < 3; i++) {
        int *word = (int *)claim_slot("barrier", sizeof(int));
        shmem_int_p(word, member_after(group.index), member_after(group.index));
        shmem_barrier(ACTIVE_SET, barrier);
        memcpy(image_of(word), &me, sizeof me);
        expect_last_slot_complete();
    }
}

static void call_everything(void *slots, void *rest)
{
    static int passes;
    other = (companion *)rest;
    open_ledger(slots);
    /* Groups of one PE would prove little, so small jobs do not interleave. */
    join_group(npes > 2 ? passes++ : 0, other->workspaces);
    shmem_barrier_all();
    move_data();
    reduce_on_team();
    reduce_on_active_set();
    synchronise();
    leave_group();
    close_ledger();
}

int main(void)
{
    static memory global;
    shmem_init();
    find_neighbours();
    on_heap_and_globals(call_everything, &global, sizeof global);
    shmem_finalize();
    return 0;
}
