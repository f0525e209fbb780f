/* spmd SEED: random one-sided traffic against a serial model.
 *
 * Each PE has, in every block, a lane for each origin, which only that origin touches, and counters
 * that all update. An epoch's operations follow from the seed. Every PE plays all origins' on the
 * model, issues its own, and after a barrier compares its memory with the model's. */
#include "pending.h"
#include "random.h"

#include <shmemx.h>

enum { MOST_PES = 8, BLOCKS = 3, CONTEXTS = 4, COUNTERS = 64, EPOCHS = 6, STEPS = 60 };
enum { LARGEST_LOG = 18, LANE = (1 << LARGEST_LOG) + 8192 };

struct block {
    uint64_t sums[COUNTERS], parities[COUNTERS], signals;
    char lanes[MOST_PES][LANE];
};

static struct block global_block;
static struct block *blocks[BLOCKS] = {&global_block}, *models[BLOCKS]; /* a model for each PE */
static int block_count, me, npes;
static shmem_ctx_t contexts[CONTEXTS];

/* One origin's turn. Nothing that is drawn from `random` may depend on who plays it. */
struct turn {
    uint64_t random;
    int origin, target;
    bool is_live;
    shmem_ctx_t ctx;
    struct block *block, *model;
};

/* Methods change at powers of two, or a header short of one. */
static size_t draw_size(uint64_t *random)
{
    int size = 1 << draw(random, LARGEST_LOG + 1);
    if (draw(random, 4))
        size += draw(random, 81) - 72;
    return size > 0 ? (size_t)size : 1 + (size_t)draw(random, 16);
}

/* Often near the lane's start, so that operations overlap. */
static size_t draw_offset(uint64_t *random, size_t bytes, size_t alignment)
{
    int room = draw(random, 2) ? 256 : (int)(LANE - bytes);
    return (size_t)draw(random, room) / alignment * alignment;
}

static void *allocate(size_t bytes)
{
    void *memory = calloc(bytes, 1);
    EXPECT(memory);
    return memory;
}

static struct operation begin(const struct turn *turn, enum access access, size_t offset,
                              size_t bytes)
{
    struct operation operation = {.ctx = turn->ctx,
                                  .access = access,
                                  .pe = turn->target,
                                  .start = turn->block->lanes[me] + offset,
                                  .bytes = bytes,
                                  .buffer = allocate(bytes)};
    clear_the_way(&operation);
    return operation;
}

static void put(struct turn *turn)
{
    size_t bytes = draw_size(&turn->random), offset = draw_offset(&turn->random, bytes, 1);
    int form = draw(&turn->random, 5), salt = draw(&turn->random, 1 << 20);
    size_t stride = form == 4 ? 2 : 1, count = (bytes + stride - 1) / stride;
    char *modelled = turn->model->lanes[turn->origin] + offset;
    if (!turn->is_live && turn->target != me)
        return;
    for (size_t i = 0; i < count; i++)
        modelled[i * stride] = (char)((i + (size_t)salt) * 0x9e3779b1 >> 13);
    turn->model->signals += form == 2 || form == 3;
    if (!turn->is_live)
        return;
    struct operation op = begin(turn, WRITE, offset, bytes);
    memcpy(op.buffer, modelled, bytes);
    uint64_t *signal = &turn->block->signals;
    if (form == 0)
        shmem_ctx_putmem(op.ctx, op.start, op.buffer, bytes, op.pe);
    else if (form == 1)
        shmem_ctx_putmem_nbi(op.ctx, op.start, op.buffer, bytes, op.pe);
    else if (form == 2)
        shmem_ctx_putmem_signal(op.ctx, op.start, op.buffer, bytes, signal, 1, SHMEM_SIGNAL_ADD,
                                op.pe);
    else if (form == 3)
        shmem_ctx_putmem_signal_nbi(op.ctx, op.start, op.buffer, bytes, signal, 1, SHMEM_SIGNAL_ADD,
                                    op.pe);
    else
        shmem_ctx_iput8(op.ctx, op.start, op.buffer, 2, 2, count, op.pe);
    if (form % 2 == 0) /* a blocking put has finished with its source */
        memset(op.buffer, 0, bytes);
    note_issue(op, false);
}

static void get(struct turn *turn)
{
    size_t bytes = draw_size(&turn->random), offset = draw_offset(&turn->random, bytes, 1);
    int form = draw(&turn->random, 3);
    if (!turn->is_live)
        return;
    struct operation op = begin(turn, READ, offset, bytes);
    op.expected = memcpy(allocate(bytes), turn->model->lanes[me] + offset, bytes);
    if (form == 0) {
        shmem_ctx_getmem(op.ctx, op.buffer, op.start, bytes, op.pe);
    } else if (form == 1) {
        shmem_ctx_getmem_nbi(op.ctx, op.buffer, op.start, bytes, op.pe);
    } else {
        shmem_ctx_iget8(op.ctx, op.buffer, op.start, 2, 2, (bytes + 1) / 2, op.pe);
        for (size_t i = 1; i < bytes; i += 2)
            op.expected[i] = 0;
    }
    note_issue(op, form != 1);
}

enum word_form { P, SET, ADD, G, FETCH, FETCH_ADD, SWAP, COMPARE_SWAP, FETCH_ADD_NBI, WORD_FORMS };

/* The default context's are called by their own names, which the header may have inline. */
#define ON(op, name, ...)                                              \
    ((op)->ctx == SHMEM_CTX_DEFAULT ? shmem_uint64_##name(__VA_ARGS__) \
                                    : shmem_ctx_uint64_##name((op)->ctx, __VA_ARGS__))

static void issue_word(const struct operation *op, enum word_form form, uint64_t value,
                       uint64_t compare)
{
    uint64_t *word = (uint64_t *)op->start, *result = (uint64_t *)op->buffer;
    if (form == P)
        ON(op, p, word, value, op->pe);
    else if (form == SET)
        ON(op, atomic_set, word, value, op->pe);
    else if (form == ADD)
        ON(op, atomic_add, word, value, op->pe);
    else if (form == G)
        *result = ON(op, g, word, op->pe);
    else if (form == FETCH)
        *result = ON(op, atomic_fetch, word, op->pe);
    else if (form == FETCH_ADD)
        *result = ON(op, atomic_fetch_add, word, value, op->pe);
    else if (form == SWAP)
        *result = ON(op, atomic_swap, word, value, op->pe);
    else if (form == COMPARE_SWAP)
        *result = ON(op, atomic_compare_swap, word, compare, value, op->pe);
    else
        ON(op, atomic_fetch_add_nbi, result, word, value, op->pe);
}

static void word(struct turn *turn)
{
    size_t offset = draw_offset(&turn->random, sizeof(uint64_t), sizeof(uint64_t));
    enum word_form form = (enum word_form)draw(&turn->random, WORD_FORMS);
    uint64_t value = scramble(++turn->random), before, after = value;
    char *modelled = turn->model->lanes[turn->origin] + offset;
    memcpy(&before, modelled, sizeof before);
    uint64_t compare = before + value % 2;
    if (form == ADD || form == FETCH_ADD || form == FETCH_ADD_NBI)
        after = before + value;
    else if (form == G || form == FETCH || (form == COMPARE_SWAP && compare != before))
        after = before;
    memcpy(modelled, &after, sizeof after);
    if (!turn->is_live)
        return;
    enum access access = form < G                ? WRITE
                         : form == G             ? READ
                         : form == FETCH_ADD_NBI ? LATE_ATOMIC
                                                 : BLOCKING_ATOMIC;
    struct operation op = begin(turn, access, offset, sizeof value);
    if (access != WRITE)
        op.expected = memcpy(allocate(sizeof before), &before, sizeof before);
    issue_word(&op, form, value, compare);
    note_issue(op, access == READ || access == BLOCKING_ATOMIC);
}

/* From one update to several batches' worth. */
static void burst(struct turn *turn)
{
    for (size_t i = 0, count = draw_size(&turn->random) / 32 + 1; i < count; i++) {
        uint64_t value = scramble(++turn->random), index = value % COUNTERS;
        bool adds = value >> 63;
        if (adds)
            turn->model->sums[index] += value;
        else
            turn->model->parities[index] ^= value;
        if (turn->is_live && adds)
            shmem_ctx_uint64_atomic_add(turn->ctx, &turn->block->sums[index], value, turn->target);
        else if (turn->is_live)
            shmem_ctx_uint64_atomic_xor(turn->ctx, &turn->block->parities[index], value,
                                        turn->target);
    }
}

/* A new context has spoken to nobody. */
static void renew_context(int index, long options)
{
    if (contexts[index] != SHMEM_CTX_INVALID) {
        shmem_ctx_destroy(contexts[index]);
        note_completion(contexts[index], -1);
    }
    EXPECT_EQUAL(shmem_ctx_create(options, &contexts[index]), 0);
}

static void change_context(struct turn *turn, int index)
{
    static const long options[] = {0, SHMEM_CTX_PRIVATE, SHMEM_CTX_SERIALIZED};
    int change = draw(&turn->random, 6), option = draw(&turn->random, 3);
    shmem_ctx_session_config_t config = {.total_ops = draw_size(&turn->random)};
    if (!turn->is_live)
        return;
    if (change < 2)
        shmem_ctx_session_start(turn->ctx, SHMEM_CTX_SESSION_BATCH, &config,
                                change ? SHMEM_CTX_SESSION_TOTAL_OPS : 0);
    else if (change == 2)
        shmem_ctx_session_stop(turn->ctx);
    else if (change == 3)
        fence(turn->ctx);
    else if (change == 4 || index == 0)
        quiet(turn->ctx, -1);
    else
        renew_context(index, options[option]);
    if (change == 5 && config.total_ops % 2) /* its first contact is then a batch */
        shmem_ctx_session_start(contexts[index], SHMEM_CTX_SESSION_BATCH, NULL, 0);
}

/* Later epochs reach further, so that first contacts keep happening. */
static void play(uint64_t random, int origin, int epoch)
{
    struct turn turn = {.random = random, .origin = origin, .is_live = origin == me};
    for (int step = 0; step < STEPS; step++) {
        int context = draw(&turn.random, CONTEXTS), block = draw(&turn.random, block_count);
        turn.target = (origin + npes * EPOCHS - draw(&turn.random, epoch + 2)) % npes;
        turn.ctx = contexts[context];
        turn.block = blocks[block];
        turn.model = &models[block][turn.target];
        static void (*const actions[])(struct turn *) = {put, put, get, word, word, word, burst};
        int action = draw(&turn.random, 9);
        if (action < 7)
            actions[action](&turn);
        else
            change_context(&turn, context);
    }
}

/* The ballast puts the heap's old end somewhere inside the new block. */
static void add_block(uint64_t *random)
{
    if (block_count > 0) {
        shmemx_heap_info_t before, after;
        shmemx_heap_info(&before);
        size_t room = before.size - before.used, inside = (size_t)draw(random, npes * LANE);
        EXPECT(room <= inside || shmem_malloc(room - inside));
        blocks[block_count] = shmem_calloc(1, sizeof(struct block));
        EXPECT(blocks[block_count]);
        shmemx_heap_info(&after);
        EXPECT(after.size > before.size);
    }
    models[block_count++] = allocate((size_t)npes * sizeof(struct block));
}

/* Through a collective, and so with whatever traffic other PEs have not yet completed. */
static void sum_something(uint64_t *random)
{
    static long words[(1 << LARGEST_LOG) / sizeof(long) + 2];
    size_t count = draw_size(random) / sizeof(long) + 1;
    for (size_t i = 0; i < count; i++)
        words[i] = (long)i + me;
    EXPECT_EQUAL(shmem_sum_reduce(SHMEM_TEAM_WORLD, words, words, count), 0);
    for (size_t i = 0; i < count; i++)
        EXPECT_EQUAL(words[i], (long)i * npes + npes * (npes - 1) / 2);
}

static void compare_with_model(void)
{
    for (int i = 0; i < CONTEXTS; i++)
        quiet(contexts[i], -1);
    shmem_sync_all();
    size_t bytes = offsetof(struct block, lanes) + (size_t)npes * LANE;
    for (int i = 0; i < block_count; i++)
        EXPECT(memcmp(blocks[i], &models[i][me], bytes) == 0);
    shmem_sync_all();
}

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 2);
    uint64_t random = scramble(strtoull(argv[1], NULL, 10));
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    EXPECT(npes <= MOST_PES);
    contexts[0] = SHMEM_CTX_DEFAULT;
    for (int i = 1; i < CONTEXTS; i++)
        EXPECT_EQUAL(shmem_ctx_create(i == 1 ? SHMEM_CTX_PRIVATE : 0, &contexts[i]), 0);
    add_block(&random);
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        for (int origin = 0; origin < npes; origin++)
            play(scramble(++random), origin, epoch);
        if (epoch % 2 == 0 && block_count < BLOCKS)
            add_block(&random);
        else
            sum_something(&random);
        compare_with_model();
    }
    shmem_finalize();
    return 0;
}
