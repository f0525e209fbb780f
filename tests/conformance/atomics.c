/* Every atomic operation, once on a word of its own, and then all PEs at once on the same words. */
#include "ledger.h"
#include "route.h"

typedef enum { FETCH, SET, SWAP_IF_EQUAL, SWAP_IF_UNEQUAL, INCREMENT, ADD, AND, OR, XOR } operation;

/* The arguments of the next call, as bits. */
static struct {
    void *dest, *fetched;
    void *value, *cond;
} next;

static void store_bits(void *word, size_t size, uint64_t bits)
{
    uint32_t narrow = (uint32_t)bits;
    memcpy(word, size == sizeof narrow ? (void *)&narrow : (void *)&bits, size);
}

static uint64_t initial_bits(const void *slot, size_t size, int pe)
{
    unsigned char bytes[sizeof(uint64_t)] = {0};
    uint32_t narrow;
    uint64_t wide;
    for (size_t i = 0; i < size; i++)
        bytes[i] = pattern(pe, offset_of_slot(slot) + i);
    memcpy(&narrow, bytes, sizeof narrow);
    memcpy(&wide, bytes, sizeof wide);
    return size == sizeof narrow ? narrow : wide;
}

/* Added to a pattern, it carries from byte to byte without overflowing a signed type. */
static uint64_t operand_of(int pe, size_t size)
{
    return (size == sizeof(uint32_t) ? 0x21f4f500 : 0x21f1f2f3fff5f600) + (uint64_t)pe;
}

static uint64_t outcome(operation kind, uint64_t old, uint64_t operand)
{
    switch (kind) {
    case SET:
    case SWAP_IF_EQUAL:
        return operand;
    case INCREMENT:
        return old + 1;
    case ADD:
        return old + operand;
    case AND:
        return old & operand;
    case OR:
        return old | operand;
    case XOR:
        return old ^ operand;
    default:
        return old;
    }
}

static void plan(const char *routine, size_t size, operation kind)
{
    /* Half of the narrow words are not aligned to 8 bytes. */
    unsigned char *dest = claim_slot(routine, 2 * size) + (ledger.slots % 2) * size;
    uint64_t theirs = initial_bits(dest, size, right);
    uint64_t top_bit = UINT64_C(1) << (8 * size - 1);
    store_bits(image_of(dest), size,
               outcome(kind, initial_bits(dest, size, me), operand_of(left, size)));
    store_bits(next.value, size, operand_of(me, size));
    store_bits(next.cond, size, kind == SWAP_IF_UNEQUAL ? theirs ^ top_bit : theirs);
    next.dest = dest;
}

static void plan_fetching(const char *routine, size_t size, operation kind)
{
    plan(routine, size, kind);
    next.fetched = claim_slot(routine, size);
    store_bits(image_of(next.fetched), size, initial_bits(next.dest, size, right));
}

#define DEST(T) (T *)next.dest
#define SOURCE(T) (const T *)next.dest
#define VALUE(T) *(T *)next.value
#define COND(T) *(T *)next.cond

#define UPDATE(name, T, kind, routine, ...)    \
    plan(#name "_" #routine, sizeof(T), kind); \
    CALL(name, routine, __VA_ARGS__);
/* Both the blocking form and the _nbi one. */
#define FETCHING(name, T, kind, routine, ...)                  \
    plan_fetching(#name "_" #routine, sizeof(T), kind);        \
    *(T *)next.fetched = CALL(name, routine, __VA_ARGS__);     \
    plan_fetching(#name "_" #routine "_nbi", sizeof(T), kind); \
    CALL(name, routine##_nbi, (T *)next.fetched, __VA_ARGS__);

#define EXTENDED(name, T)                               \
    FETCHING(name, T, FETCH, atomic_fetch, SOURCE(T))   \
    UPDATE(name, T, SET, atomic_set, DEST(T), VALUE(T)) \
    FETCHING(name, T, SET, atomic_swap, DEST(T), VALUE(T))

#define STANDARD(name, T)                                                               \
    FETCHING(name, T, SWAP_IF_EQUAL, atomic_compare_swap, DEST(T), COND(T), VALUE(T))   \
    FETCHING(name, T, SWAP_IF_UNEQUAL, atomic_compare_swap, DEST(T), COND(T), VALUE(T)) \
    UPDATE(name, T, INCREMENT, atomic_inc, DEST(T))                                     \
    FETCHING(name, T, INCREMENT, atomic_fetch_inc, DEST(T))                             \
    UPDATE(name, T, ADD, atomic_add, DEST(T), VALUE(T))                                 \
    FETCHING(name, T, ADD, atomic_fetch_add, DEST(T), VALUE(T))

#define BITWISE(name, T)                                        \
    UPDATE(name, T, AND, atomic_and, DEST(T), VALUE(T))         \
    FETCHING(name, T, AND, atomic_fetch_and, DEST(T), VALUE(T)) \
    UPDATE(name, T, OR, atomic_or, DEST(T), VALUE(T))           \
    FETCHING(name, T, OR, atomic_fetch_or, DEST(T), VALUE(T))   \
    UPDATE(name, T, XOR, atomic_xor, DEST(T), VALUE(T))         \
    FETCHING(name, T, XOR, atomic_fetch_xor, DEST(T), VALUE(T))

/* The deprecated names have no form with a context. */
#define OLD_UPDATE(name, T, kind, routine, ...) \
    plan(#name "_" #routine, sizeof(T), kind);  \
    TYPED(name, routine)(__VA_ARGS__, right);
#define OLD_FETCHING(name, T, kind, routine, ...)       \
    plan_fetching(#name "_" #routine, sizeof(T), kind); \
    *(T *)next.fetched = TYPED(name, routine)(__VA_ARGS__, right);

#define OLD_EXTENDED(name, T)                        \
    OLD_FETCHING(name, T, FETCH, fetch, SOURCE(T))   \
    OLD_UPDATE(name, T, SET, set, DEST(T), VALUE(T)) \
    OLD_FETCHING(name, T, SET, swap, DEST(T), VALUE(T))

#define OLD_STANDARD(name, T)                                                 \
    OLD_FETCHING(name, T, SWAP_IF_EQUAL, cswap, DEST(T), COND(T), VALUE(T))   \
    OLD_FETCHING(name, T, SWAP_IF_UNEQUAL, cswap, DEST(T), COND(T), VALUE(T)) \
    OLD_UPDATE(name, T, INCREMENT, inc, DEST(T))                              \
    OLD_FETCHING(name, T, INCREMENT, finc, DEST(T))                           \
    OLD_UPDATE(name, T, ADD, add, DEST(T), VALUE(T))                          \
    OLD_FETCHING(name, T, ADD, fadd, DEST(T), VALUE(T))

static void call_current_names(void)
{
    EXTENDED_AMO_TYPES(EXTENDED)
    STANDARD_AMO_TYPES(STANDARD)
    BITWISE_AMO_TYPES(BITWISE)
#ifndef FIRST_RELEASE
    OLD_AMO_TYPES(BITWISE) /* an extension */
#endif
}

static void call_deprecated_names(void)
{
    OLD_AMO_TYPES(OLD_EXTENDED)
    REAL_AMO_TYPES(OLD_EXTENDED)
    OLD_AMO_TYPES(OLD_STANDARD)
#ifndef FIRST_RELEASE
    /* The parentheses ask for the function, which is all that C99 has. */
    plan_fetching("swap", sizeof(long), SET);
    *(long *)next.fetched = (shmem_swap)(DEST(long), VALUE(long), right);
#endif
}

static void call_everything(void *slots, void *unused)
{
    (void)unused;
    open_ledger(slots);
    shmem_barrier_all();
    call_current_names();
    if (!route.has_context)
        call_deprecated_names();
    complete_everywhere();
    close_ledger();
}

enum { ROUNDS = 25 };

typedef struct {
    long tickets, ticket_sum, swapped, swap_sum;
    int by_compare_swap;
    uint32_t narrow_flips;
    uint64_t wide_flips;
} contended;

static void increment_by_compare_swap(int *word, int pe)
{
    int guess = 0, seen;
    while ((seen = shmem_int_atomic_compare_swap(word, guess, guess + 1, pe)) != guess)
        guess = seen;
}

/* The owner, its neighbours and remote PEs use different means, which must exclude each other. */
static void contend(void *memory, void *unused)
{
    contended *words = (contended *)memory;
    long total = (long)npes * ROUNDS, ticket_sum = 0, swap_sum = 0;
    (void)unused;
    memset(words, 0, sizeof *words);
    shmem_barrier_all();
    for (long i = (long)me * ROUNDS + 1; i <= (long)(me + 1) * ROUNDS; i++) {
        ticket_sum += shmem_long_atomic_fetch_inc(&words->tickets, 0);
        swap_sum += shmem_long_atomic_swap(&words->swapped, i, 0);
        increment_by_compare_swap(&words->by_compare_swap, 0);
        shmem_uint32_atomic_xor(&words->narrow_flips, (uint32_t)i, 0);
        shmem_uint64_atomic_xor(&words->wide_flips, (uint64_t)i << 30, 0);
    }
    shmem_long_atomic_add(&words->ticket_sum, ticket_sum, 0);
    shmem_long_atomic_add(&words->swap_sum, swap_sum, 0);
    shmem_barrier_all();
    if (me != 0)
        return;
    uint64_t flips = 0;
    for (long i = 1; i <= total; i++)
        flips ^= (uint64_t)i;
    EXPECT_EQUAL(words->tickets, total);
    EXPECT_EQUAL(words->ticket_sum, total * (total - 1) / 2);
    EXPECT_EQUAL(words->swap_sum + words->swapped, total * (total + 1) / 2);
    EXPECT_EQUAL(words->by_compare_swap, total);
    EXPECT_EQUAL(words->narrow_flips, flips);
    EXPECT_EQUAL(words->wide_flips, flips << 30);
}

int main(void)
{
    static area global;
    static contended words;
    next.value = malloc(sizeof(uint64_t));
    next.cond = malloc(sizeof(uint64_t));
    shmem_init();
    EXPECT(next.value != NULL && next.cond != NULL);
    find_neighbours();
    by_both_routes(call_everything, &global, sizeof global);
    on_heap_and_globals(contend, &words, sizeof words);
    shmem_finalize();
    free(next.value);
    free(next.cond);
    return 0;
}
