/* Every put, get and put-with-signal. */
#include "ledger.h"
#include "route.h"

enum { COUNT = 3, DEST_STRIDE = 4, SOURCE_STRIDE = 3, BLOCK = 2, SOURCE_BYTES = 256 };

#define SCALAR_FIELD(name, T) T of_##name;
typedef struct {
    RMA_TYPES(SCALAR_FIELD)
} scalars;

/* What lives in the other kind of memory than the ledger's area. */
typedef struct {
    scalars readable, written;
    long double source[SOURCE_BYTES / sizeof(long double)];
    uint64_t signals[MAX_SLOTS];
} companion;

typedef struct {
    size_t block, dest_stride, source_stride;
} shape;

static const shape contiguous = {1, 1, 1};
static const shape strided = {1, DEST_STRIDE, SOURCE_STRIDE};
static const shape blocked = {BLOCK, DEST_STRIDE, SOURCE_STRIDE};

static companion *other;
static size_t signals_used, passes;
static const uint64_t initial_signal = 0x1fffffffe;

/* A slot that is to receive COUNT blocks of the source on PE from. */
static void *landing(const char *routine, size_t size, const shape *form, int from)
{
    unsigned char *slot = claim_slot(routine, COUNT * form->dest_stride * size);
    for (size_t block = 0; block < COUNT; block++)
        for (size_t i = 0; i < form->block * size; i++)
            image_of(slot)[block * form->dest_stride * size + i] =
                pattern(from, block * form->source_stride * size + i);
    return slot;
}

static uint64_t signal_of(int pe)
{
    return 0x300000005 + (uint64_t)pe;
}

/* Routines take turns to set and to add, and swap turns from one pass to the next. */
static int signal_operator(size_t index)
{
    return (index + passes) % 2 ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET;
}

/* Gives the call a source, and a fresh dest that is to receive the source of PE from. */
#define TRY(label, T, size, form, from, call)               \
    {                                                       \
        T *dest = (T *)landing(label, size, &(form), from); \
        const T *source = (const T *)other->source;         \
        call;                                               \
    }
#define TRY_TYPED(name, T, routine, form, from, ...)  \
    TRY(#name "_" #routine, T, sizeof(T), form, from, \
        CALL(name, routine, dest, source, __VA_ARGS__))
#define TRY_UNTYPED(routine, size, form, from, ...) \
    TRY(#routine, void, size, form, from, CALL_UNTYPED(routine, dest, source, __VA_ARGS__))

#define STRIDES DEST_STRIDE, SOURCE_STRIDE
#define SIGNAL &other->signals[signals_used], signal_of(me), signal_operator(signals_used)

#define DEFINE_TYPED_TRANSFERS(name, T)                                                         \
    static void transfer_##name(void)                                                           \
    {                                                                                           \
        TRY_TYPED(name, T, put, contiguous, left, COUNT)                                        \
        TRY_TYPED(name, T, put_nbi, contiguous, left, COUNT)                                    \
        TRY_TYPED(name, T, iput, strided, left, STRIDES, COUNT)                                 \
        TRY_TYPED(name, T, ibput, blocked, left, STRIDES, BLOCK, COUNT)                         \
        TRY_TYPED(name, T, get_nbi, contiguous, right, COUNT)                                   \
        TRY_TYPED(name, T, get, contiguous, right, COUNT)                                       \
        expect_last_slot_complete();                                                            \
        TRY_TYPED(name, T, iget, strided, right, STRIDES, COUNT)                                \
        expect_last_slot_complete();                                                            \
        TRY_TYPED(name, T, ibget, blocked, right, STRIDES, BLOCK, COUNT)                        \
        expect_last_slot_complete();                                                            \
        TRY_TYPED(name, T, put_signal, contiguous, left, COUNT, SIGNAL)                         \
        signals_used++;                                                                         \
        TRY_TYPED(name, T, put_signal_nbi, contiguous, left, COUNT, SIGNAL)                     \
        signals_used++;                                                                         \
        CALL(name, p, &other->written.of_##name, (T)scalar_of(me));                             \
        EXPECT_OF(#name "_g",                                                                   \
                  CALL(name, g, (const T *)&other->readable.of_##name) == (T)scalar_of(right)); \
    }

#define UNTYPED_CONTIGUOUS(suffix, size)                                         \
    TRY_UNTYPED(put##suffix, size, contiguous, left, COUNT)                      \
    TRY_UNTYPED(put##suffix##_nbi, size, contiguous, left, COUNT)                \
    TRY_UNTYPED(get##suffix##_nbi, size, contiguous, right, COUNT)               \
    TRY_UNTYPED(get##suffix, size, contiguous, right, COUNT)                     \
    expect_last_slot_complete();                                                 \
    TRY_UNTYPED(put##suffix##_signal, size, contiguous, left, COUNT, SIGNAL)     \
    signals_used++;                                                              \
    TRY_UNTYPED(put##suffix##_signal_nbi, size, contiguous, left, COUNT, SIGNAL) \
    signals_used++;

#define SIZED_TRANSFERS(bits)                                                   \
    UNTYPED_CONTIGUOUS(bits, (bits) / 8)                                        \
    TRY_UNTYPED(iput##bits, (bits) / 8, strided, left, STRIDES, COUNT)          \
    TRY_UNTYPED(ibput##bits, (bits) / 8, blocked, left, STRIDES, BLOCK, COUNT)  \
    TRY_UNTYPED(iget##bits, (bits) / 8, strided, right, STRIDES, COUNT)         \
    expect_last_slot_complete();                                                \
    TRY_UNTYPED(ibget##bits, (bits) / 8, blocked, right, STRIDES, BLOCK, COUNT) \
    expect_last_slot_complete();

/* Fills every byte of any type. */
static long long scalar_of(int pe)
{
    return -0x1122334455667788 + pe * 0x10001000101LL;
}

RMA_TYPES(DEFINE_TYPED_TRANSFERS)

static void transfer_untyped(void)
{
    UNTYPED_CONTIGUOUS(mem, 1)
    RMA_BITS(SIZED_TRANSFERS)
}

/* The mem routines assume no alignment, and short lengths are where copies are special-cased. */
static void transfer_unaligned(void)
{
    const unsigned char *source = (const unsigned char *)other->source;
    for (size_t size = 1; size <= 33; size++) {
        size_t skew = 1 + size % 7;
        unsigned char *put = claim_slot("unaligned putmem", skew + size) + skew;
        unsigned char *got = claim_slot("unaligned getmem", skew + size) + skew;
        for (size_t i = 0; i < size; i++) {
            image_of(put)[i] = pattern(left, 3 + i);
            image_of(got)[i] = pattern(right, 3 + i);
        }
        CALL_UNTYPED(putmem, put, source + 3, size);
        CALL_UNTYPED(getmem_nbi, got, source + 3, size);
    }
}

static void reuse_source_of_blocking_puts(void)
{
    unsigned char *buffer = (unsigned char *)malloc(SOURCE_BYTES);
    EXPECT(buffer != NULL);
    fill_pattern(buffer, SOURCE_BYTES, me);
    CALL_UNTYPED(put64, landing("put from a reused buffer", 8, &contiguous, left), buffer, COUNT);
    CALL_UNTYPED(iput64, landing("iput from a reused buffer", 8, &strided, left), buffer, STRIDES,
                 COUNT);
    memset(buffer, 0, SOURCE_BYTES);
    free(buffer);
}

/* With a count of 0 the pointers may be null, and a signal is still delivered. */
static void transfer_nothing(void)
{
    long *nowhere = NULL;
    CALL_UNTYPED(putmem, NULL, NULL, 0);
    CALL_UNTYPED(getmem, NULL, NULL, 0);
    CALL(long, put_nbi, nowhere, nowhere, 0);
    CALL(long, get_nbi, nowhere, nowhere, 0);
    CALL(long, iput, nowhere, nowhere, 1, 1, 0);
    CALL(long, iget, nowhere, nowhere, 1, 1, 0);
    CALL(long, ibput, nowhere, nowhere, 2, 2, 2, 0);
    CALL(long, ibget, nowhere, nowhere, 1, 1, 0, 2);
    CALL_UNTYPED(putmem_signal, NULL, NULL, 0, SIGNAL);
    signals_used++;
    CALL(long, put_signal_nbi, nowhere, nowhere, 0, SIGNAL);
    signals_used++;
}

static void signal_without_data(void)
{
    for (int i = 0; i < 2; i++, signals_used++) {
        uint64_t *signal = &other->signals[signals_used];
        bool add = signal_operator(signals_used) == SHMEM_SIGNAL_ADD;
#ifdef GENERIC
        if (route.has_context) {
            add ? shmem_signal_add(route.ctx, signal, signal_of(me), route.pe)
                : shmem_signal_set(route.ctx, signal, signal_of(me), route.pe);
            continue;
        }
#endif
        add ? CALL_UNTYPED(signal_add, signal, signal_of(me))
            : CALL_UNTYPED(signal_set, signal, signal_of(me));
    }
}

static void prepare(void *slots, void *rest)
{
    open_ledger(slots);
    other = (companion *)rest;
    memset(other, 0, sizeof *other);
    fill_pattern(other->source, SOURCE_BYTES, me);
    for (size_t i = 0; i < LENGTH(other->signals); i++)
        other->signals[i] = initial_signal;
    signals_used = 0;
    passes++;
#define SET_SCALAR(name, T) other->readable.of_##name = (T)scalar_of(me);
    RMA_TYPES(SET_SCALAR)
}

static void verify(void)
{
    close_ledger();
    for (size_t i = 0; i < signals_used; i++) {
        uint64_t base = signal_operator(i) == SHMEM_SIGNAL_ADD ? initial_signal : 0;
        EXPECT_EQUAL(shmem_signal_fetch(&other->signals[i]), base + signal_of(left));
    }
#define VERIFY_SCALAR(name, T) \
    EXPECT_OF(#name "_p", other->written.of_##name == (T)scalar_of(left));
    RMA_TYPES(VERIFY_SCALAR)
}

static void transfer_everything(void *slots, void *rest)
{
    prepare(slots, rest);
    shmem_barrier_all();
#define TRANSFER(name, T) transfer_##name();
    RMA_TYPES(TRANSFER)
    transfer_untyped();
    transfer_unaligned();
    reuse_source_of_blocking_puts();
    transfer_nothing();
    signal_without_data();
    complete_everywhere();
    verify();
}

int main(void)
{
    static area global;
    shmem_init();
    find_neighbours();
    by_both_routes(transfer_everything, &global, sizeof global);
    shmem_finalize();
    return 0;
}
